#pragma once

#include "base/error.h"

/* The name to show for path, where "-" is standard input. */
const char *text_name(const char *path);

/* All of a file, or of standard input for "-". Errors are ERROR_USAGE. */
GString *text_read(const char *path, size_t most_bytes, GError **error);

/* Spreadsheets and web pages put no-break spaces where blanks would be. These take them alike. */

/* The bytes of the blank or no-break space that text starts with; 0 if it has none. */
size_t text_space_length(const char *text);
/* Drops white space from both ends, in place. Returns text. */
char *text_trim(char *text);
/* Turns each no-break space into a blank, in place. Returns text. */
char *text_plain_spaces(char *text);

/* Puts "FILE:LINE: " before the error, where index counts lines from 0. Returns false. */
bool text_blame(GError **error, const char *path, size_t index);
