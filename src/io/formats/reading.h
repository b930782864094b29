#pragma once

/* What the user said about the files to read, and the account of rows that were not used or are
 * in doubt. */

#include <stdint.h>

#include "io/formats/cell.h"

typedef struct {
    const char *reason; /* completes "3 rows: " */
    int64_t count;
    char *first; /* "FILE:LINE", with any detail; NULL where the row's place is not known */
} Skip;

typedef struct {
    char *columns; /* see header_find */
    DateOrder dates;
    bool skips_bad_rows;
    bool keeps_unended; /* of sacct's table, for their requests. Their run may be 0 */
    bool is_by_machine; /* a task of a trace counts as another one on each machine */
    GArray *skips;      /* Skip; NULL while there are none */
    GArray *doubts;     /* the same, for rows that were used */
} Reading;

void reading_clear(Reading *reading);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_clear)

/* Counts a row that is sound but of no use. reason must be a literal, and file may be NULL. */
void reading_skip(Reading *reading, const char *reason, const char *file, size_t line);
/* The same for a row that is used, though it could mean something else. */
void reading_doubt(Reading *reading, const char *reason, const char *file, size_t line);
/* Handles a malformed row, with error set. With --skip-bad-rows it counts the row and clears the
 * error. Otherwise it puts the file and line before the error and returns false. */
bool reading_forgive(Reading *reading, const char *file, size_t line, GError **error);
int64_t reading_skipped(const Reading *reading);
