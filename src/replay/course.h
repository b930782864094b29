#pragma once

/* A total over the steps of a replay, in fixed space: the bins double in width when they run out.
 * Zeroed memory has no step yet. */

#include <stddef.h>

#define COURSE_BINS 400

typedef struct {
    size_t steps;
    unsigned doublings;
    double latest; /* the total of the latest step */
    double sums[COURSE_BINS];
    double highs[COURSE_BINS];
} Course;

/* Adds to the total of a step, which is no earlier than the latest. value is 0 or more. */
void course_add(Course *course, size_t step, double value);

typedef struct {
    double middle; /* in steps */
    double mean;
    double high;
} Leg;

size_t course_legs(const Course *course);
Leg course_leg(const Course *course, size_t place);
