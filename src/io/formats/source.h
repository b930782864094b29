#pragma once

/* A file or standard input, read once from start to end in fixed memory. It is the only place where
 * bytes become lines. From a pipe, each line is handed over as soon as its ending has arrived. */

#include "base/error.h"

/* The longest line. A judgement: a longer one means that the file is not text. */
#define SOURCE_LINE_BYTES ((size_t)4 << 20)

typedef struct Source Source;

/* Text, plain or gzip, without its byte order marks. "-" is standard input. It does not wait for
 * input. All errors are ERROR_USAGE. */
Source *source_open(const char *path, GError **error);
/* The same, but its lines are records that end with NUL, and every other byte is literal. */
Source *source_open_records(const char *path, GError **error);
/* The same as source_open, for a copy of plain text that is already in memory. */
Source *source_of_text(const char *name, const char *text, size_t length);
void source_destroy(Source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_destroy)

const char *source_name(const Source *source);
/* Waits for the first 64 KiB of text, or all there is, and gives it without taking it. Call it
 * before any line is read. A failure to read is reported by the call that reaches it. */
const char *source_ahead(Source *source);

/* From now on only LF ends a line, and NUL stands for a newline within one. */
void source_use_nul_for_newline(Source *source);

/* The next line, however it is ended; the caller may change it, and it lasts until the next call
 * that reads. NULL at the end, or with error. */
char *source_line(Source *source, GError **error);
/* Reads what has arrived, and tells whether source_line would now return without waiting: with a
 * line, the end or an error. If not, poll source_descriptor for input and ask again. */
bool source_is_ready(Source *source);
int source_descriptor(const Source *source);
/* Makes the next call give the same line again. */
void source_put_back(Source *source);
/* The number of the latest line, from 1. */
size_t source_line_number(const Source *source);

/* How a file was saved, for a writer that must keep it so. */
typedef struct {
    bool is_gzip;
    const char *mark;   /* its byte order mark, or "" */
    const char *ending; /* of the latest line that had one; at first "\n" */
} SourceLayout;

SourceLayout source_layout(const Source *source);

/* The next bytes, for a reader that has no use for lines. NULL at the end, or with error. */
const char *source_block(Source *source, size_t *length, GError **error);

/* Puts "FILE:LINE: " before the error. Returns false. */
bool source_blame(const Source *source, size_t line, GError **error);
