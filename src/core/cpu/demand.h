#pragma once

/* Demand is the CPU that work would use if it never had to wait for one. Use alone would teach
 * brim, on a crowded machine, that jobs are small. All times are seconds within one interval. */

/* One thread, which ran for run and stood in a run queue for wait. */
double demand_of_thread(double run, double wait, double wall);

/* Threads that came and went unseen, using cpu_time between them. wait_ratio is how long threads
 * queued for each second that they ran. */
double demand_of_passing(double cpu_time, double wait_ratio, double wall);

/* That ratio, from the threads that were seen lately. Zeroed memory has seen none. */
typedef struct {
    double run;
    double wait;
} Queueing;

void queueing_add(Queueing *queueing, double run, double wait, double wall);
double queueing_ratio(const Queueing *queueing);
