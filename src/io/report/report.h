#pragma once

/* The result of a command, built once and shown as text, as JSON or as a page: a finding in
 * words, some facts, and tables. Only a page has charts and notes. */

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "io/report/column.h"
#include "io/report/note.h"

/* In text, longer cells are cut, so that a table stays readable. */
#define REPORT_MOST_CELL_CHARACTERS 40

typedef struct Report Report;

Report *report_new(void);
void report_destroy(Report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_destroy)

/* Adds a sentence to the finding, which comes first. */
void report_finding(Report *report, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Adds a sentence on why the result may be wrong. It stays at the end of the finding. */
void report_warning(Report *report, const char *warning);
/* A NULL label is for JSON only, and a NULL key for people only. */
void report_number(Report *report, const char *key, const char *label, Style style, double value);
void report_text(Report *report, const char *key, const char *label, const char *text);

/* Starts a table. People see only its first most_shown rows, unless that is 0, and no column that
 * is unknown throughout. A NULL key is for people only. The columns must outlive the report. */
void report_table(Report *report, const char *key, const Column *columns, size_t most_shown);
/* A sentence above the latest table. It must outlive the report. */
void report_caption(Report *report, const char *caption);
void report_row(Report *report, const void *row);
/* Copies a row's values to the top level of the JSON, for a report about that row alone. */
void report_single_out(Report *report, const Column *columns, const void *row);

void report_note(Report *report, NoteKind kind, const char *label, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

void report_print(const Report *report, bool as_json);

typedef struct {
    const char *title;
    const char *method; /* in a few sentences */
    const char *command;
    double time;
} Origin;

/* One HTML page that needs no other file. */
void report_write_page(const Report *report, const Origin *origin, FILE *file);
