#pragma once

/* Tables on stdout. Cells are made safe; on a terminal the last column is cut to fit. */

#include <glib.h>

typedef struct Table Table;

/* A heading that starts with '>' aligns its column right. NULL ends the headings. */
Table *table_new(const char *const *headings);
/* One cell for each heading. */
void table_add(Table *table, const char *const *cells);
/* Prints the rows that were added since the last call. Later ones keep the widths if they fit. */
void table_print(Table *table);
void table_destroy(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_destroy)

/* One line of a list of facts: "label:   value". */
void table_fact(const char *label, const char *format, ...) G_GNUC_PRINTF(2, 3);
