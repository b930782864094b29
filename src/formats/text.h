#pragma once

#include "model/error.h"

#define TEXT_BYTE_ORDER_MARK "\xef\xbb\xbf"

/* The name to show for path, where "-" is standard input. */
const char *text_name(const char *path);

/* All of a file, or of standard input for "-". Errors are ERROR_USAGE. */
GString *text_read(const char *path, size_t most_bytes, GError **error);

/* The lines of a text file, however they are ended, with no byte order mark. */
char **text_read_lines(const char *path, size_t most_bytes, GError **error);

/* Puts "FILE:LINE: " before the error, where index counts lines from 0. Returns false. */
bool text_blame(GError **error, const char *path, size_t index);
