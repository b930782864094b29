#pragma once

#include "model/error.h"

/* Fills a command's {} places with every combination of arguments, one from each group (an array
 * of arrays of strings). Returns an array of argv (char **), within the limits of job_list.h.
 * An argument stays one literal word, also inside a shell script. */
GPtrArray *template_expand(const char *const *words, const GPtrArray *groups, const char *shell,
                           GError **error);

/* A command as typed after "--": one word with spaces or operators in it is a shell script. */
char **template_command(const char *const *words, const char *shell);
