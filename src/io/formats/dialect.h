#pragma once

/* Kinds of table, and the names of their columns. */

#include <stdbool.h>

typedef enum {
    SHAPE_WORD,   /* anything, without the separator */
    SHAPE_NUMBER, /* starts with a digit, as ids, times and sizes do, or is unknown */
    SHAPE_NAME,   /* does not start with a digit */
    SHAPE_LIST,   /* words, with commas between them */
    SHAPE_CHOICE, /* words, with commas, | or & between them */
    SHAPE_PATH,   /* may hold the separator */
    SHAPE_FREE,   /* users' text, which may hold separators and newlines */
    SHAPE_SCRIPT, /* users' text, which often does */
} Shape;

/* Names are matched whatever their letter case, spaces and punctuation. */
typedef struct {
    const char *name; /* any synonyms follow it after commas, the better ones first */
    Shape shape;
} Heading;

/* Columns that are not read, and only help to place a stray separator. */
typedef struct {
    const char *names; /* with commas between them */
    Shape shape;
    bool (*is_usual)(const char *start); /* of its text; may be NULL */
} Unread;

/* A field is a place in headings. A NULL name ends each list. */
typedef struct {
    const Heading *headings;
    bool is_unquoted; /* its writer escapes nothing */
    const Unread *unread;
    bool needs_first_field; /* its other headings are too common to tell it by */
} Dialect;

/* Whether two headings are the same, apart from any unit in brackets. */
bool dialect_same_name(const char *a, const char *b);
/* -1 if the name is no field's. Else rank, which may be NULL, gets 0 or its place as a synonym. */
int dialect_field(const Dialect *dialect, const char *name, int *rank);
/* NULL if it is none. */
const Unread *dialect_unread(const Dialect *dialect, const char *name);
/* The field's own name, for the caller to free. */
char *dialect_name(const Dialect *dialect, int field);
