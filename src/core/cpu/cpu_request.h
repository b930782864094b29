#pragma once

/* How many CPUs to request, from the cores that like jobs kept busy on average. */

#include <stdint.h>

/* Whole CPUs for a job that keeps so many cores busy. */
double cpu_request_for(double cores);
/* The most times as long that such a job can take with fewer CPUs than it had. */
double cpu_request_slowdown(double cores, double had, double fewer);

/* The bins of CpuUses. Each is 2% wider than the last, from a millicore to about 1,000 cores. */
#define CPU_USES_BINS 700

/* The mean use of like tasks in each of their steps. Zeroed memory has none. */
typedef struct {
    double count;
    double highest;
    uint32_t steps[CPU_USES_BINS];
} CpuUses;

void cpu_uses_add(CpuUses *uses, double cores);
/* The cores that one more step passes with at most this chance, or else the highest seen. It is up
 * to 2% high. NAN with no step. */
double cpu_uses_above(const CpuUses *uses, double chance);
/* Cores, which need not be whole, for a task that may pass its request in this share of its steps.
 * The margin alone raises no request. One of 0 is none. */
double cpu_request_at_risk(const CpuUses *uses, double request, double risk);
