#pragma once

/* Comparison functions for sorting. */

static inline int compare_numbers(double a, double b)
{
    return (a > b) - (a < b);
}

/* Of an array of double. */
static inline int compare_doubles(const void *a, const void *b)
{
    return compare_numbers(*(const double *)a, *(const double *)b);
}
