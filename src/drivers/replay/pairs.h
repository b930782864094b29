#pragma once

/* A fair and repeatable sample of predictions with their outcomes. Zeroed memory has none. */

#include <stddef.h>

#define PAIRS_KEPT 1000

typedef struct {
    float predicted;
    float actual;
} Pair;

typedef struct {
    size_t seen;
    size_t count;
    Pair at[PAIRS_KEPT];
} Pairs;

void pairs_add(Pairs *pairs, double predicted, double actual);
