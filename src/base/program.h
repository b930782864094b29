#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Where the program that does the work is in one simple command, behind any variables, wrappers
 * such as nice, and interpreters such as python. At the closing NULL if there is none. */
size_t program_find(const char *const *words);
/* The word after the wrapper that starts at words[at], or at if none does. */
size_t program_skip_wrapper(const char *const *words, size_t at);

/* Whether it is a word like NAME=VALUE. */
bool program_is_variable(const char *word);
/* Whether a script's use of it, as of cd or echo, says nothing about the script's work. */
bool program_is_trivial(const char *name);
