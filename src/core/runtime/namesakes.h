#pragma once

/* A job's like jobs: the latest of its user with its name, apart from a last number, its comment
 * and its CPUs, and with a time limit and memory near its own. A job with no name of its own has
 * none. They outlast the user's other jobs, however many those are.
 *
 * Slurm shows the CPUs that a waiting job asks for, and those that a running job holds, which whole
 * cores make more. So the job in question has either cpus_request or cpus, and the other is NAN. */

#include "base/logged.h"
#include "core/runtime/duration.h"

/* A judgement: enough to see how they vary, and few enough to follow a change. */
#define MOST_NAMESAKES 8
/* With fewer, they say nothing of a job. A judgement: two may agree by chance. */
#define LEAST_NAMESAKES 3

typedef struct {
    size_t count;
    /* Newest first. Those with a shorter limit than the job's count as longer in proportion. */
    float seconds[MOST_NAMESAKES];
    float cores[MOST_NAMESAKES]; /* NAN where unknown */
    double cpus; /* the most that one held; with none, what the job in question has or asks for */
} Namesakes;

int64_t namesakes_key(const LoggedJob *job, double cpus);
/* The table has int64_t keys, and frees both them and its values. */
void namesakes_add(GHashTable *table, const LoggedJob *job);
Namesakes namesakes_of(GHashTable *table, const LoggedJob *job);

/* A time that the whole run is unlikely to pass, given that it has lasted for elapsed seconds. NAN
 * with too few like jobs. */
double namesakes_safe_seconds(const Namesakes *namesakes, const Duration *duration, double elapsed);
