#pragma once

/* What the columns of a table are, and how they are separated. */

#include "base/error.h"
#include "io/formats/dialect.h"

/* The most columns of a table and fields of a dialect. A judgement: sacct's widest output has a
 * little over 100 columns. */
#define HEADER_MOST_COLUMNS 1024
#define HEADER_MOST_FIELDS 64

typedef struct {
    const Dialect *dialect;
    char *separator;                  /* " " stands for any run of blanks; NULL for fixed width */
    GArray *ends;                     /* size_t: for fixed width, the byte after each column */
    char **names;                     /* of the columns */
    char *units[HEADER_MOST_COLUMNS]; /* in lower case; NULL where a name states none */
    size_t count;
    size_t named; /* the columns up to the last that has a name */
    Shape shapes[HEADER_MOST_COLUMNS];
    const Unread *unread[HEADER_MOST_COLUMNS];
    int fields[HEADER_MOST_COLUMNS];    /* -1 for a column that the dialect does not know */
    int columns[HEADER_MOST_FIELDS];    /* -1 for a field that the table lacks */
    bool is_mapped[HEADER_MOST_FIELDS]; /* the user said which column it is */
    char *text;                         /* the header's line; NULL if the table has none */
    size_t line;
} Header;

/* Takes names, and chooses the first of the dialects that know the most of them; known gets how
 * many. renames is NULL, or holds FIELD, HEADING, FIELD, HEADING... The separator is left NULL. */
Header *header_new(char **names, const Dialect *const *dialects, char *const *renames,
                   size_t *known);
/* Fails if a rename is of no use, a field has two columns, or the columns are too many. */
bool header_check(const Header *header, char *const *renames, GError **error);
void header_destroy(Header *header);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Header, header_destroy)

/* Whether all of the column's text is used. Of a script or a comment, at most the start is. */
bool header_reads_whole(const Header *header, size_t column);
/* Whether the column's text may go on in another line. */
bool header_may_break(const Header *header, size_t column);
/* Whether the cell could be in this column, by its shape. */
bool header_fits(const Header *header, size_t column, const char *cell);
