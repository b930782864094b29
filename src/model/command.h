#pragma once

/* The command as one line that bash would run the same way: the script alone for
 * {shell, "-c", script} when it is a single line, else the words, quoted where needed. */
char *command_line(const char *const *argv);
