#pragma once

/* What every `eval` and `replay` shares: files in, and a report, a page and decisions out. */

#include "apps/cli/input_options.h"
#include "apps/cli/study/glossary.h"
#include "io/formats/draft.h"

typedef struct {
    bool is_summary; /* set before study_begin: it needs no file, and has no decisions for --out */
    InputOptions input;
    char **paths;
    Report *report;
    char *out; /* NULL without --out */
    Draft *draft;
    gboolean as_json;
    char *html; /* NULL without --html */
    char *title;
    char *method;
    char *command;
} Study;

/* own has up to four lists of options. False after --help, or with error. */
bool study_begin(Study *study, const Usage *own, const Term *glossary, char **argv, GError **error);
/* Every file that is read must be named here first, so that no output replaces it. paths may be
 * NULL, or start with NULL. */
bool study_add_inputs(Study *study, const char *role, char *const *paths, GError **error);
/* Fails if there is --out and no single method was named by this flag. */
bool study_check_out(const Study *study, const char *flag, bool is_named, GError **error);
/* Where to write the decisions, after this header if it is not NULL. NULL without --out, or with
 * error. */
FILE *study_out(Study *study, const char *header, GError **error);
/* Adds a method's row to the report's table, and if it is the only one to the report itself. */
void study_add_row(Study *study, const Column *columns, const void *row, bool is_alone);
/* Puts the files in place and prints the report, unless there is an error. */
void study_finish(Study *study, GError **error);
void study_clear(Study *study);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Study, study_clear)
