#pragma once

/* A file or standard input, plain or gzip, read once from start to end in fixed memory. */

#include "model/error.h"

#define SOURCE_LINE_BYTES ((size_t)4 << 20)

typedef struct Source Source;

/* "-" is standard input. All errors are ERROR_USAGE. */
Source *source_open(const char *path, GError **error);
void source_destroy(Source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_destroy)

const char *source_name(const Source *source);
/* The text that comes next, without taking it: at first, 64 KiB or all there is. */
const char *source_ahead(const Source *source);

/* The next line, however it is ended; the caller may change it, and it lasts until the next call.
 * NULL at the end, or with error. */
char *source_line(Source *source, GError **error);
/* Makes the next call give the same line again. */
void source_put_back(Source *source);
/* The number of the latest line, from 1. */
size_t source_line_number(const Source *source);

/* The next bytes, for a reader that has no use for lines. NULL at the end, or with error. */
const char *source_block(Source *source, size_t *length, GError **error);

/* Puts "FILE:LINE: " before the error. Returns false. */
bool source_blame(const Source *source, size_t line, GError **error);
