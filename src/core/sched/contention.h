#pragma once

/* Jobs that work in short bursts queue for a core even when their mean demand fits. While that
 * slows them, the last part of the machine stays free. Zeroed memory holds nothing back. */
typedef struct {
    double delay; /* smoothed seconds of queueing for each second of the jobs' own */
} Contention;

/* One step. stretch is the jobs' wall time over what it would be with no queueing. */
void contention_observe(Contention *contention, double stretch);
/* The share of capacity that more jobs than cores may take; INFINITY for no limit. */
double contention_load(const Contention *contention);
