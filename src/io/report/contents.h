#pragma once

/* What a report holds, for the files that fill it and those that show it. */

#include "io/report/json.h"
#include "io/report/report.h"

#define SHEET_MOST_COLUMNS 16

typedef struct {
    const Column *columns;
    json_t *rows;
    size_t most_shown;
} Sheet;

struct Report {
    json_t *values;
    GString *finding;
    GPtrArray *facts; /* label, then text */
    GArray *sheets;
    json_t *charts;
    GPtrArray *notes[NOTE_KINDS]; /* as facts */
    size_t warning_bytes;         /* at the end of the finding */
};

/* The columns that people see. Returns how many. */
size_t sheet_columns(const Sheet *sheet, const Column *columns[SHEET_MOST_COLUMNS]);
size_t sheet_rows(const Sheet *sheet);
char *sheet_cell(const Sheet *sheet, size_t row, const Column *column);
