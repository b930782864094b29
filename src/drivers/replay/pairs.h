#pragma once

/* A uniform and repeatable sample of predictions with their outcomes. A zeroed struct is empty. */

#include <stddef.h>

/* A judgement: enough points for a scatter plot, and few enough to keep a page small. */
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
