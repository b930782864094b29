#pragma once

/* Finds out what the columns of a table are, and how they are separated. */

#include "formats/reading.h"
#include "formats/source.h"

#define HEADER_MOST_COLUMNS 1024
#define HEADER_MOST_FIELDS 32

typedef enum {
    SHAPE_WORD,   /* anything, without the separator */
    SHAPE_FREE,   /* users' text, which may hold separators and newlines */
    SHAPE_NUMBER, /* starts with a digit, as ids, times and sizes do, or is unknown */
    SHAPE_NAME,   /* does not start with a digit */
} Shape;

/* Matched whatever the letter case, spaces and punctuation. */
typedef struct {
    const char *name;
    Shape shape;
} Heading;

/* A kind of table. A field is a place in its headings, which a NULL name ends. */
typedef struct {
    const Heading *headings;
    bool is_unquoted; /* its writer escapes nothing */
} Dialect;

typedef struct {
    const Dialect *dialect;
    char *separator;                  /* " " stands for any run of blanks; NULL for fixed width */
    GArray *ends;                     /* size_t: for fixed width, the byte after each column */
    char **names;                     /* of the columns */
    char *units[HEADER_MOST_COLUMNS]; /* in lower case; NULL where a name states none */
    size_t count;
    int fields[HEADER_MOST_COLUMNS]; /* -1 for a column that the dialect does not know */
    int columns[HEADER_MOST_FIELDS]; /* -1 for a field that the table lacks */
    char *text;                      /* the header's line; NULL if the table has none */
    size_t line;
} Header;

/* Reads up to the first row. dialects ends with NULL. reading->columns is NULL, or:
 * "A,B,C" to name the columns in order, or "FIELD=HEADING,..." to rename some.
 * Gives NULL with no error if there is no header that any dialect knows. */
Header *header_find(Source *source, const Dialect *const *dialects, Reading *reading,
                    GError **error);
void header_destroy(Header *header);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Header, header_destroy)

Shape header_shape(const Header *header, size_t column);
