#pragma once

/* Finds the word of a script that -X repeats. It goes only by quotes and blanks, which is enough:
 * the script with the copies is read again in full, so no argument's quoting depends on it. */

#include <stddef.h>

typedef struct {
    size_t start, end;
} ShellSpan;

/* The word that has that byte, in the script that is nested that many levels deep in this one. */
ShellSpan shell_span_around(const char *script, size_t offset, size_t depth);
