#pragma once

/* Each answers one form of the question, and prints the answer. */

#include "apps/cli/advise/question.h"

/* A job id, an array or a name. */
bool advise_job(Question *question, GError **error);
bool advise_script(Question *question, GError **error);
bool advise_command(Question *question, GError **error);
bool advise_kinds(Question *question, GError **error);
