#pragma once

/* Takes a command line as users of GNU parallel and xargs type it, and spells it as options_parse
 * reads it. What brim does not do is refused here, with the nearest thing that works. */

#include "apps/cli/options.h"

/* Returns argv with each option as --name or --name=VALUE, and with "--" before a command. A first
 * operand that can be a job file stays one, unless one of the template's options came before it. */
char **spelling_normalise(const Usage *usage, const GOptionEntry *template_options,
                          char *const *argv, GError **error);
