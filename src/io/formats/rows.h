#pragma once

/* The rows of a table, one at a time, by the fields of its dialect. */

#include "io/formats/header_find.h"
#include "io/formats/reading.h"

typedef struct Rows Rows;

/* NULL with no error if the source has no header that one of the dialects knows. */
Rows *rows_open(Source *source, const Dialect *const *dialects, Reading *reading, GError **error);
void rows_destroy(Rows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rows, rows_destroy)

const Header *rows_header(const Rows *rows);
bool rows_has(const Rows *rows, int field);
/* Chooses among equivalent fields: the one that the user mapped, or else the first that the table
 * has, or else the first. -1 ends the list. */
int rows_first(const Rows *rows, const int *fields);
/* Fails, naming the flag that helps, unless the table has these fields. -1 ends them. */
bool rows_require(const Rows *rows, const int *fields, GError **error);

/* Moves to the next row, past blank ones, comments and repeats of the header. False at the end,
 * or with error, which must not be NULL. */
bool rows_next(Rows *rows, GError **error);
size_t rows_line(const Rows *rows);
/* Returns the row's number of cells, which can differ from the header's by blank ones at the
 * end. */
size_t rows_width(const Rows *rows);
/* "" if the table lacks the field. It lasts until the next row. */
const char *rows_text(const Rows *rows, int field);

typedef bool CellParser(const char *text, Spelling *spelling, double *value, GError **error);

/* NAN where unknown. The row's first failure is kept. */
double rows_value(Rows *rows, int field, CellParser *parse);
double rows_value_at(Rows *rows, size_t column, CellParser *parse);
/* Marks the row as malformed, unless it already is. */
void rows_refuse(Rows *rows, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Whether nothing was wrong with the row so far. If something was, the next move reports it. */
bool rows_is_sound(const Rows *rows);
/* Counts the row as used, but perhaps not as it was meant. */
void rows_doubt(Rows *rows, const char *reason);
/* Counts the row as of no use. */
void rows_skip(Rows *rows, const char *reason);
