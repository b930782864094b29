#pragma once

/* Records of KEY=VALUE pairs with blanks between them, as schedulers log them. */

#include "io/formats/rows.h"

#define PAIRS_MOST_KEYS 24

typedef struct {
    const char *const *keys;             /* NULL ends them */
    const char *values[PAIRS_MOST_KEYS]; /* NULL for a key that the record lacks */
    Spelling spelling;
    GError *flaw; /* the first value that could not be read; the caller takes it */
} Pairs;

/* Cuts up text, into which the values then point. A value may be in either kind of quotes, and
 * otherwise runs up to the next KEY=. Of two pairs with one key, the first counts. */
void pairs_split(Pairs *pairs, char *text);
/* "" or NAN where the record lacks the key. */
const char *pairs_text(const Pairs *pairs, int key);
double pairs_value(Pairs *pairs, int key, CellParser *parse);
