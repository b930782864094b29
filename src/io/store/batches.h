#pragma once

#include "base/batch.h"
#include "base/request.h"
#include "io/store/store.h"

/* Stores the batch, and sets its id and environment. Equal environments are stored once, and that
 * of a run is not stored. */
void store_add_batch(Store *store, Batch *batch, const char *const *environment);
/* Saves a batch whose environment is stored already. With an id of 0 it gets a new one. */
void store_save_batch(Store *store, Batch *batch);
/* Saves its surroundings, and puts its jobs into that lane. */
void store_move_batch(Store *store, const Batch *batch, int64_t lane);
/* Each gives 0 or NULL if there is none. */
int64_t store_batch_of_token(Store *store, const char *token);
Batch *store_batch(Store *store, int64_t id);
char **store_environment(Store *store, int64_t id);

/* The batches of runs that have not been closed. */
GArray *store_open_runs(Store *store);
/* The latest fresh run of a list or with a joblog, and the runs that resumed it. */
GArray *store_runs_of_list(Store *store, int64_t list);
GArray *store_runs_of_joblog(Store *store, int64_t joblog);
/* Cancels up to that many of a run's queued jobs. Once none is left it closes the run, and returns
 * true. */
bool store_close_run(Store *store, int64_t batch, const char *reason, double now, int64_t most);
/* Erases a batch that has no jobs left, and its environment if no other has it. */
void store_drop_batch_if_empty(Store *store, int64_t batch);

/* As NamedGroup, whose names the caller frees. */
GArray *store_named_groups(Store *store);
/* One that is open and has no limit needs no row. */
void store_save_named_group(Store *store, const NamedGroup *group);
