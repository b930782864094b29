#pragma once

/* What brim has learned. It outlasts the jobs that it came from, and holds no arguments. */

#include "model/crowding.h"
#include "model/run.h"
#include "store/store.h"

#define STORE_MOST_RUNS 200000

void store_add_run(Store *store, const Run *run);
/* The newest KIN_RUNS with this key, newest first, as an array of Run. */
GArray *store_like_runs(Store *store, Likeness level, int64_t key);
/* All of them, oldest first. */
GArray *store_all_runs(Store *store);
int64_t store_count_runs(Store *store);

Crowding store_crowding(Store *store, Likeness level, int64_t key);
void store_save_crowding(Store *store, Likeness level, int64_t key, const Crowding *crowding,
                         double now);

/* Forgets up to most of the runs that ended before that time or are not among the newest
 * STORE_MOST_RUNS, and adds them to count. Returns whether more may be due. */
bool store_forget_before(Store *store, double time, int64_t most, int64_t *count);
