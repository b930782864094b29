#pragma once

/* Records of KEY=VALUE pairs with blanks between them, as schedulers log them. */

#include "io/formats/rows.h"

#define KEY_VALUES_MOST_KEYS 32

typedef struct {
    const char *const *keys;                  /* NULL ends them */
    const char *values[KEY_VALUES_MOST_KEYS]; /* NULL for a key that the record lacks */
    Spelling spelling;
    GError *flaw; /* the first value that could not be read; the caller takes it */
} KeyValues;

/* Cuts up text, into which the values then point. A value may be in either kind of quotes, and
 * otherwise runs up to the next KEY=. Of two pairs with one key, the first counts. */
void key_values_split(KeyValues *pairs, char *text);
/* "" or NAN where the record lacks the key. */
const char *key_values_text(const KeyValues *pairs, int key);
double key_values_value(KeyValues *pairs, int key, CellParser *parse);
