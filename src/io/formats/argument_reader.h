#pragma once

/* Reads one group of arguments, row by row: words, the lines of a file, the commands of a job file,
 * or a table as a spreadsheet saves it. Errors are ERROR_USAGE, and name file and line. */

#include "io/formats/template_check.h"

typedef struct ArgumentReader ArgumentReader;

/* Either these words, or the records of a file. A path of "-" is standard input. */
typedef struct {
    const char *const *words;
    size_t count;
    const char *path;
    bool is_linked; /* its rows go in step with those of the group before it */
} ArgumentGroup;

typedef struct {
    const char *separator;      /* of columns: a character or a regular expression; or NULL */
    const char *const *command; /* its places tell the header from a title; or NULL */
    Warn warn;
    bool is_csv;
    bool has_header;
    bool is_null;     /* records end with NUL */
    bool is_job_file; /* with comments and continued lines */
} ArgumentFormat;

/* It waits for the header, if there is one. The group's words must outlive it. */
ArgumentReader *argument_reader_new(const ArgumentGroup *group, const ArgumentFormat *format,
                                    GError **error);
void argument_reader_destroy(ArgumentReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ArgumentReader, argument_reader_destroy)

/* Empty without a header. */
const GPtrArray *argument_reader_headings(const ArgumentReader *reader);
/* Reads one line. Returns the cells of the row that it ends, if any, which last until the next
 * call. NULL at the end, or with error. */
const GPtrArray *argument_reader_next(ArgumentReader *reader, GError **error);
/* Whether argument_reader_next would return without waiting. */
bool argument_reader_is_ready(ArgumentReader *reader);
/* -1 for words. */
int argument_reader_descriptor(const ArgumentReader *reader);
/* The line of the latest row; 0 for words. */
size_t argument_reader_line(const ArgumentReader *reader);
/* Puts "FILE:LINE: " before the error, if the rows come from a file. Returns false. */
bool argument_reader_blame(const ArgumentReader *reader, size_t line, GError **error);
