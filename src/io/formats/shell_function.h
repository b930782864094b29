#pragma once

/* Functions that bash has exported with `export -f`. Only another bash can run them. */

#include <stdbool.h>

bool shell_function_exists(const char *name);
/* Returns the shell if it is a bash, else "bash". */
const char *shell_function_runner(const char *shell);
/* Returns the shell, or a bash if the script calls a function for which there is no program. */
const char *shell_function_runner_for(const char *script, const char *shell);
