#pragma once

/* Stands in for a broker, Slurm and the workers on its nodes. The queue talks to it with its real
 * messages. Jobs use steady cores, and share a node's evenly when they want more than it has. */

#include "sim/sim.h"

typedef struct {
    int nodes; /* named n1, n2 and so on. Each holds one allocation at a time */
    int cores;
    double memory;       /* 0 for 4 GiB a core */
    double most_seconds; /* the partition's limit and its default; 0 for none */
    double wait;         /* seconds that a request waits even for a free node */
    int most_requests;   /* that a user may have at once; 0 for any number */
    double busy_seconds; /* for which the controller does not answer at first */
    double lifetime;     /* the mean seconds until a node fails under a job; 0 for ever */
    double last_speed;   /* of the last node; 0 for 1 */
} SimSite;

typedef struct {
    const char *command; /* as in Jobs */
    int count;
    Phase phase;
    double spread;
    int max_nodes;
    int retries;
    const char *cluster_file;
} SimBatch;

typedef struct {
    int requests;
    int allocations; /* that were granted */
    int most_held;
    int held; /* or asked for, now */
    int starts;
    int repeats; /* starts of a job that had begun before */
    int done;
    int cut;    /* by an allocation's time limit */
    int failed; /* with their node */
    int jobs_on_last_node;
    double allocated; /* core seconds, as is the next */
    double used;
    double longest_idle; /* of an allocation */
    double seconds;
    double cpu_time;        /* really taken by the queue */
    AllocationSize largest; /* of each part of the requests; NAN if none stated it */
    char halted[200];
} SimTotals;

/* Runs the batch to its end, with the reports of progress that a client asks for. */
SimTotals sim_run_on_cluster(SimDaemon *daemon, SimSite site, SimBatch batch, guint32 seed);
