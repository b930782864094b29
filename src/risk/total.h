#pragma once

/* The distribution of the summed use of tasks, by convolution on a grid that reaches a little past
 * a capacity. A task more costs the same however many there are, and a Total may be copied. */

#include <stdbool.h>

#include "model/mixture.h"

#define TOTAL_CELLS 256

typedef struct {
    double cell;   /* cores */
    double origin; /* the sum at point 0. It and the next four are in cells */
    double lowest;
    double highest;
    double blur;   /* the variance that the grid has added */
    double beyond; /* the mass past the last point */
    double mean;   /* cores, as are the next two */
    double variance;
    double deviations; /* the sum of the tasks' standard deviations */
    bool keeps_top;
    size_t length;
    float mass[TOTAL_CELLS];
} Total;

/* No task yet. It answers for sums up to capacity. */
void total_init(Total *total, double capacity);
/* A task that is independent of the others. */
void total_add(Total *total, const Mixture *task);
/* Adds what the tasks so far have in common, if every two have this correlation: a Laplace
 * density around 0, with the variance that independence leaves out. */
void total_correlate(Total *total, double correlation);
/* All three, for a total to which nothing more will be added. */
void total_fill(Total *total, const Mixture *tasks, size_t count, double capacity,
                double correlation);

/* P(sum > cores). Exactly 0 when the tasks cannot exceed it. */
double total_above(const Total *total, double cores);
/* The least cores that the sum exceeds with at most this probability; the most that it can be,
 * if that is past the grid. */
double total_point(const Total *total, double probability);
