#pragma once

/* The shell's own commands that set variables, or take text for a number or a variable's name. */

#include "io/formats/shell_script.h"

/* Adds to the flow what the command does, if its word at that index names such a builtin. */
void shell_builtin_trace(Flow *flow, const ShellCommand *command, size_t at);
/* Restricts the variables whose values the shell evaluates by itself. */
void shell_builtin_restrict_variables(Flow *flow);
