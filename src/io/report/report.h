#pragma once

/* The result of a command, built once and shown as text, as JSON or as a page: a finding in
 * words, some facts, and tables. Only a page has charts and notes. */

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

typedef struct Report Report;

/* How people see a value. JSON has the plain number. */
typedef enum {
    AS_TEXT, /* a char *, which may be NULL; all others but AS_FLAG are doubles, and may be NAN */
    AS_FLAG, /* a bool */
    AS_COUNT,
    AS_NUMBER, /* to three digits, or to one decimal */
    AS_SCORE,  /* to three decimals */
    AS_SHARE,
    AS_SECONDS,
    AS_BYTES,
    AS_DATE,
} Style;

typedef struct {
    const char *key;     /* NULL ends a list of columns */
    const char *heading; /* NULL for JSON only */
    Style style;
    size_t offset;
} Column;

#define COLUMN(Row, member, heading, style)                                                        \
    {                                                                                              \
#member, heading, AS_##style, offsetof(Row, member)                                        \
    }

/* For a member of the row's score. */
#define SCORE_COLUMN(Row, key, member, heading, style)                                             \
    {                                                                                              \
        key, heading, AS_##style, offsetof(Row, score.member)                                      \
    }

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
 * is unknown throughout. The columns must outlive the report. */
void report_table(Report *report, const char *key, const Column *columns, size_t most_shown);
void report_row(Report *report, const void *row);
/* Makes a row's values facts of their own in JSON, for a report about that row alone. */
void report_single_out(Report *report, const Column *columns, const void *row);

typedef enum {
    NOTE_TERM, /* what a heading or a row's name means; left out unless a table has it */
    NOTE_INPUT,
    NOTE_SETTING,
    NOTE_KINDS,
} NoteKind;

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
