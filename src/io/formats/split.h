#pragma once

/* Cuts a row of text into cells. Each way of splitting replaces the cells that were there. */

#include <glib.h>
#include <stdbool.h>

typedef struct Cells Cells;

Cells *cells_new(void);
void cells_destroy(Cells *cells);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cells, cells_destroy)

/* At every separator, where " " is any run of blanks. */
void cells_split(Cells *cells, const char *text, const char *separator);
/* As CSV. False if a quote is left open, when the row goes on in the next line. */
bool cells_split_quoted(Cells *cells, const char *text, char separator);
/* At these byte offsets. False unless a blank follows each, as in a well-formed row. */
bool cells_split_fixed(Cells *cells, const char *text, const size_t *ends, size_t count);

size_t cells_count(const Cells *cells);
/* "" past the last one. */
const char *cells_at(const Cells *cells, size_t index);
/* The same, after dropping blanks around it and any quotes that a spreadsheet added. */
const char *cells_tidy(Cells *cells, size_t index);
/* Makes one cell of count from this one on, as they were before the split. */
void cells_join(Cells *cells, size_t index, size_t count, const char *separator);
