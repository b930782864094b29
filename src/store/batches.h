#pragma once

#include "model/batch.h"
#include "store/store.h"

/* Sets the batch's id and environment. Equal environments are kept once. */
void store_add_batch(Store *store, Batch *batch, const char *const *environment);
/* Each gives 0 or NULL if there is none. */
int64_t store_batch_of_token(Store *store, const char *token);
Batch *store_batch(Store *store, int64_t id);
char **store_environment(Store *store, int64_t id);

/* The batches of runs that have not been closed. */
GArray *store_open_runs(Store *store);
/* Cancels a run's queued jobs, and erases its environment. */
void store_close_run(Store *store, int64_t batch, const char *reason, double now);
/* Erases a batch that has no jobs left, and its environment if no other has it. */
void store_drop_batch_if_empty(Store *store, int64_t batch);
