#pragma once

/* Text for people. Users' text goes through terminal_safe, so that it cannot act as a control. */

#include <glib.h>
#include <stdbool.h>

/* Valid UTF-8 on one line, with controls written as escapes; cut to most characters unless 0. */
char *terminal_safe(const char *text, size_t most);
/* The columns of the terminal on fd; 0 if it is none. */
size_t terminal_width(int fd);

/* One line on stderr, after "brim: ", made safe as a whole. It takes the status line's place. */
void terminal_say(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* A line on stderr that each call overwrites; NULL erases it. Only for a terminal. */
void terminal_status(const char *text);
/* Call before other output goes to fd, saying whether it ends with a newline. */
void terminal_make_way(int fd, bool ends_line);
/* "[#####-----]" */
char *terminal_bar(double share, size_t width);

/* "14:05:09" today, else "2026-03-01 14:05"; "?" for NAN. */
char *terminal_time(double unix_time, double now);
