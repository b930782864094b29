#pragma once

/* What brim has learned. It outlasts the jobs that it came from, and holds no arguments. */

#include "base/run.h"
#include "base/slowdown_stats.h"
#include "io/store/store.h"

/* Of jobs, and as many of `brim exec`, so that builds push nothing else out. A judgement: each
 * kind then takes about a hundred megabytes. */
#define STORE_MOST_RUNS 200000
/* The highest peak of memory is remembered for so many like runs. A judgement: a peak that comes
 * once in a few hundred runs is still too likely for a risk of 1% in a batch. */
#define STORE_PEAK_RUNS 500

void store_add_run(Store *store, const Run *run);
/* The newest MOST_SIMILAR_RUNS with this key, newest first, as an array of Run. The last is
 * the one with the highest peak of memory among the older ones, up to STORE_PEAK_RUNS. */
GArray *store_like_runs(Store *store, MatchLevel level, int64_t key);
/* All of them, oldest first. */
GArray *store_all_runs(Store *store);
int64_t store_count_runs(Store *store);

SlowdownStats store_slowdown_stats(Store *store, MatchLevel level, int64_t key);
void store_save_slowdown_stats(Store *store, MatchLevel level, int64_t key,
                               const SlowdownStats *slowdown_stats, double now);

/* Forgets up to most of the runs that ended before that time or are not among the newest
 * STORE_MOST_RUNS of their kind, and adds them to count. Returns whether more may be due. */
bool store_forget_before(Store *store, double time, int64_t most, int64_t *count);
