#pragma once

/* Some places evaluate their text however it is quoted. A restriction says which arguments are safe
 * there. */

#include <stdbool.h>

typedef enum {
    ALLOW_ALL,
    ALLOW_NUMBER,
    ALLOW_NAME,            /* letters, digits and _ . - + */
    ALLOW_PLAIN,           /* those and / : = , @ % */
    ALLOW_WORDS,           /* those and spaces */
    ALLOW_PROGRAM,         /* a plain word, or the path of a program */
    ALLOW_NO_SUBSTITUTION, /* all but $( ) and its like */
} Allowed;

typedef struct Restriction {
    Allowed allowed;
    const char *place;       /* follows "is", as "in arithmetic" */
    const char *advice;      /* a safe way to write it */
    const char *denied;      /* characters that are refused besides, or NULL */
    const char *denied_text; /* likewise, one string */
    /* What holds instead for an argument that the text was only computed from, or NULL. */
    const struct Restriction *if_derived;
} Restriction;

extern const Restriction restriction_arithmetic;
extern const Restriction restriction_subscript;
/* For text that a shell may take for a variable's name, whose subscript it would evaluate. */
extern const Restriction restriction_variable;
extern const Restriction restriction_unknown_quoting;
/* For text that reaches a shell or an interpreter through a pipe or a file. */
extern const Restriction restriction_fed_code;

bool restriction_allows(const Restriction *restriction, const char *text);
/* Explains why an argument is refused, as "in PLACE, which takes ...; ADVICE". */
char *restriction_explain(const Restriction *restriction, const char *text);
