#pragma once

#include <glib.h>
#include <stdbool.h>

/* The command as one line that bash would run the same way: the script alone for
 * {shell, "-c", script} when it is printable, else the words, quoted where needed. */
char *command_line(const char *const *argv);

/* Whether a shell reads the word as itself, quoted or not. */
bool command_word_is_plain(const char *word);
/* Whether it is UTF-8 with no tab, newline or other control. */
bool command_word_is_printable(const char *word);
/* Whether path names a shell of the POSIX family. */
bool command_is_shell(const char *path);
/* The first word after the options of the shell at argv[at], and whether -c makes it a script. */
size_t command_shell_operand(const char *const *argv, size_t at, bool *is_script);
/* Where the script is in "... SHELL [OPTION...] -c SCRIPT ...", or 0. */
size_t command_script_index(const char *const *argv);
/* Whether it is just {shell, "-c", script}. */
bool command_is_script(const char *const *argv);

/* Splits a script into simple commands (char **), with quotes removed and each redirection as
 * a word of its own, "<" or ">". It serves to recognise commands, never to run them. */
GPtrArray *command_split_script(const char *script);

const char *command_base_name(const char *path);
/* Whether word is in list, which has a space before and after each entry. */
bool command_word_in(const char *word, const char *list);
