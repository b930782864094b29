#pragma once

/* The predictors of CPU use: Verin's six (MIPT, 2017), the variants that the thesis compares, and
 * brim's. */

#include "core/cpu/head.h"

typedef enum {
    LEARNS_NOTHING,
    LEARNS_LINE,
    LEARNS_NET,
} Learning;

typedef struct {
    const char *name; /* NULL ends the table */
    const char *inputs;
    Describer *describe; /* NULL if it learns nothing */
    /* Gives the cores for every horizon, if the method learns nothing or is not trained yet. */
    double (*rule)(const UsageWindow *window);
    Learning learning;
    Head head;
    double penalty;
    bool is_variant;
} Method;

extern const Method methods[];

/* Finds a method, or with inputs one of its variants. Returns NULL if there is none. */
const Method *method_named(const char *name, const char *inputs);
