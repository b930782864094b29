#pragma once

/* One table of a report, and the text of its cells. */

#include "io/report/column.h"
#include "io/report/json.h"

#define SHEET_MOST_COLUMNS 16

typedef struct {
    const Column *columns;
    json_t *rows;
    size_t most_shown;
    const char *caption; /* may be NULL */
} Sheet;

/* The columns that people see. Returns how many. */
size_t sheet_columns(const Sheet *sheet, const Column *columns[SHEET_MOST_COLUMNS]);
size_t sheet_rows(const Sheet *sheet);
char *sheet_cell(const Sheet *sheet, size_t row, const Column *column);
/* A value as people see it. */
char *sheet_format(Style style, const json_t *value);
