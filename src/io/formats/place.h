#pragma once

/* The places of a template, such as {}, {2/.} and {sample}: how they are spelled, and what each
 * makes of an argument. */

#include "base/error.h"

typedef struct {
    const char *mark; /* stands for {}; NULL for that itself */
    bool has_plus;    /* the further places of --plus */
    size_t columns;   /* arguments in one record; with 0, only a job's number has a place */
    size_t records;   /* {N} counts on through this many records of a job; 0 is as 1 */
    const char *const *headings; /* one for each column, "" where it has none; or NULL */
} PlaceSyntax;

typedef enum {
    PLACE_ARGUMENT,
    PLACE_NUMBER,        /* {#} */
    PLACE_PADDED_NUMBER, /* {0#} */
    PLACE_TOTAL,         /* {##} */
    PLACE_SLOT,          /* {%}, which is known only when the job starts, as is the next */
    PLACE_CPUS,          /* {cpus} */
} PlaceKind;

typedef struct PlaceEdit PlaceEdit;

typedef struct {
    size_t length; /* 0 if the text is no place */
    PlaceKind kind;
    int column; /* from 1, or from -1 for the last; 0 for all */
    const PlaceEdit *edit;
    char *operand; /* what follows the edit's sign, without the pattern */
    GRegex *pattern;
} Place;

/* Reads the place that may start at that byte of the word. It fails for a bad pattern, and for a
 * heading that two columns have. */
bool place_read(const PlaceSyntax *syntax, const char *word, const char *at, Place *place,
                GError **error);
void place_clear(Place *place);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Place, place_clear)

char *place_edit(const Place *place, const char *argument);

/* Whether the word has what would be a place if a column had this heading. With NULL, any heading
 * that starts with a letter. */
bool place_is_named(const char *word, const char *heading);
