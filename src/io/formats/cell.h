#pragma once

/* Values as tables spell them. Each parser gives NAN for a cell that says "unknown" in any usual
 * way. Errors are ERROR_USAGE and quote the cell. */

#include "base/error.h"

typedef enum {
    DATES_UNSTATED,
    DATES_DAY_FIRST,
    DATES_MONTH_FIRST,
} DateOrder;

#define CELL_KNOWN_HOURS 16

/* How one file spells things. A zeroed struct assumes nothing. */
typedef struct {
    char separator;    /* of its columns */
    char decimal_mark; /* once a number has shown it */
    DateOrder dates;
    bool counts_seconds; /* once a bare number has been taken as a time */
    const char *unit;    /* in the heading of the cell at hand, in lower case; or NULL */
    /* Local hours that were converted, since mktime looks at the time zone's file in every call. */
    struct {
        char text[sizeof "2026-03-01T14"];
        double seconds;
    } hours[CELL_KNOWN_HOURS];
} Spelling;

bool cell_is_unknown(const char *text);

/* 1234.5, 1,234.5, 1234,5, 1e3. A file may not use one mark in both roles. */
bool cell_number(const char *text, Spelling *spelling, double *value, GError **error);
/* Multiplies a bare number by worth, the factor for its heading's unit. If worth is NAN it fails,
 * and names some known units. The parsers below call this themselves. */
bool cell_convert(double *value, double worth, const char *known, GError **error);
/* Seconds, 1:30:00, 2-01:30:00 or 1h30m. */
bool cell_duration(const char *text, Spelling *spelling, double *seconds, GError **error);
/* Bytes, or a number with a unit. */
bool cell_size(const char *text, Spelling *spelling, double *bytes, GError **error);
/* Seconds on any clock, or a date, which is in local time unless it names an offset. */
bool cell_time(const char *text, Spelling *spelling, double *seconds, GError **error);
