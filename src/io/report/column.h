#pragma once

/* Describes a column of a table: where its value is in a row, and how it is shown. */

#include <stddef.h>

/* How people see a value. JSON has the plain number. */
typedef enum {
    AS_TEXT,    /* a char *, which may be NULL */
    AS_FLAG,    /* a bool */
    AS_FIGURES, /* text that lines up as numbers do */
    AS_COUNT,   /* this and the rest are doubles, and may be NAN */
    AS_NUMBER,  /* to three digits, or to one decimal */
    AS_SCORE,   /* to three decimals */
    AS_SHARE,
    AS_SECONDS,
    AS_BYTES,
    AS_DATE,
    AS_CHANGE, /* a share, in whole percent with its sign; not for charts */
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
