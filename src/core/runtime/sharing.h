#pragma once

/* From the CPU time that processes still need to the wall time that it takes, as they end one by
 * one and leave their cores to the rest. */

#include <stddef.h>

typedef struct {
    double cpu_time; /* still needed; NAN for one that is not expected to end */
    double demand;   /* cores, above 0, as is the weight */
    double weight;   /* its claim on cores that do not suffice for all */
    double use;      /* the cores that it gets now */
    double seconds;  /* the result; NAN if it does not end */
} Competitor;

/* The cores are shared by weighted max-min fairness. refill is the part of an ended process's
 * demand that newcomers take up. */
void sharing_simulate(Competitor *all, size_t count, double cores, double refill);

/* Once their seconds are set: the seconds until their demand leaves a whole core; NAN if it never
 * does. */
double sharing_free_core(const Competitor *all, size_t count, double cores);
