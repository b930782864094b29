#pragma once

/* One task's use on a grid. Mass between two points is split so that its mean stays, and the grid
 * is moved to put a point on the likeliest use, so a steady task is not blurred at all. */

#include <stdbool.h>

#include "base/mixture.h"

/* As many as the sum has, so that one task can span it. */
#define KERNEL_CELLS 256

typedef struct {
    double origin;  /* the use at point 0, in cells */
    size_t first;   /* the points before it have no mass */
    size_t length;  /* nor have those from here on */
    double beyond;  /* the mass past the last point */
    double highest; /* use that has any mass, in cells */
    double lowest;
    double blur; /* the variance that splitting added */
    float mass[KERNEL_CELLS + 1];
} Kernel;

/* cell is the cores from one point to the next. A quota that is wider than the grid loses its high
 * end, or with keeps_top has its low end heaped on point 0. */
void kernel_fill(Kernel *kernel, const Mixture *task, double cell, bool keeps_top);
