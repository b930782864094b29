#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Returns the index of the program that does the work in a simple command. It skips variables,
 * wrappers such as nice, and interpreters such as python. With no program, it is the index of the
 * closing NULL. */
size_t program_find(const char *const *words);
/* The word after the wrapper that starts at words[at], or at if none does. */
size_t program_skip_wrapper(const char *const *words, size_t at);

/* Whether it is a word like NAME=VALUE. */
bool program_is_variable(const char *word);
/* Whether the program, like cd or echo, says nothing about a script's work. */
bool program_is_trivial(const char *name);
