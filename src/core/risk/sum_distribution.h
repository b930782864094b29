#pragma once

/* The distribution of the summed use of independent tasks, by convolution on a grid that reaches a
 * little past a capacity. A task more costs the same however many there are, and a SumDistribution
 * may be copied. */

#include <stdbool.h>

#include "base/mixture.h"

/* With this many, the tail is within 15% of the reference cases at 200 tasks (bench/tail.c). */
#define SUM_CELLS 256

typedef struct {
    double cell;   /* cores */
    double origin; /* the sum at point 0. It and the next three are in cells */
    double lowest;
    double highest;
    double blur;   /* the variance that the grid has added */
    double beyond; /* the mass past the last point */
    bool keeps_top;
    size_t length;
    float mass[SUM_CELLS];
} SumDistribution;

/* No task yet. It answers for sums up to capacity. */
void sum_init(SumDistribution *sum, double capacity);
void sum_add(SumDistribution *sum, const Mixture *task);

/* Whether only the very top of the tasks' range overloads. */
bool sum_is_near_top(const Mixture *tasks, size_t count, double capacity);
/* A total to which nothing more will be added. Near the top it spends the whole grid there. */
void sum_fill(SumDistribution *sum, const Mixture *tasks, size_t count, double capacity);

/* P(sum > cores). Exactly 0 when the tasks cannot exceed it. */
double sum_above(const SumDistribution *sum, double cores);
