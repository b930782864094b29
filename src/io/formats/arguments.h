#pragma once

/* The records of a run: every combination of one row from each group of arguments, where linked
 * groups go in step. Only the rows are kept. Errors are ERROR_USAGE. */

#include "io/formats/argument_reader.h"

/* The most records of a run, and bytes of its arguments or its commands. Both are judgements, which
 * keep a mistaken input from filling the memory and the store. */
#define ARGUMENTS_MAX_RECORDS 1000000
#define ARGUMENTS_MAX_BYTES ((size_t)128 << 20)

typedef struct Arguments Arguments;

/* Reads all but a pipe that is the first group. With wraps, linked groups last as long as the
 * longest, and the others start again; otherwise as long as the shortest. */
Arguments *arguments_new(const ArgumentGroup *groups, size_t count, const ArgumentFormat *format,
                         bool wraps, GError **error);
void arguments_destroy(Arguments *arguments);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arguments, arguments_destroy)

/* Reads until there are that many records, or the input ends. Unless it waits, it reads only what
 * has come. */
bool arguments_read(Arguments *arguments, size_t records, bool waits, GError **error);
size_t arguments_count(const Arguments *arguments);
/* The pipe that more may come from, or -1. */
int arguments_descriptor(const Arguments *arguments);
/* One for each column, "" where it has none. Of a pipe, the first row gives the columns. */
const GPtrArray *arguments_headings(const Arguments *arguments);

/* Returns the values of these records, each filled up with NULL to the same width. They last until
 * more is read. */
GPtrArray *arguments_records(const Arguments *arguments, size_t first, size_t count, size_t *width);
/* Puts the file and line of each of the record's rows before the error. */
void arguments_blame(const Arguments *arguments, size_t record, GError **error);
/* Sets the error for a run that is too large. Returns false. */
bool arguments_refuse_size(GError **error);
