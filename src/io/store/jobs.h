#pragma once

/* Lists are arrays of Job, or of int64_t ids, in order of id unless they say otherwise. */

#include "base/job.h"
#include "base/selection.h"
#include "io/store/store.h"

/* A job with an id of 0 gets a new one, which no job has had before. */
void store_save_job(Store *store, Job *job);
Job *store_job(Store *store, int64_t id);
GArray *store_ids_after(Store *store, int64_t id, bool ended_too, int64_t most);
/* Queued jobs come by priority, and ended ones from the highest id down. */
GPtrArray *store_jobs_at(Store *store, JobStage stage, int64_t offset, int64_t most);
GPtrArray *store_running_jobs(Store *store);
GPtrArray *store_blocked_jobs(Store *store, int64_t most);
void store_count_states(Store *store, int64_t counts[JOB_STATES]);
/* Returns how many jobs it changed. */
int64_t store_unpause_jobs(Store *store, int64_t most);

/* A job is ready if it is queued, and neither paused, blocked nor backing off. These lists are in
 * the order of starting: by priority, then rank, then id. Lanes of jobs that back off count too. */
GArray *store_ready_lanes(Store *store);
GPtrArray *store_ready_jobs(Store *store, int64_t lane, int64_t most);
GArray *store_ready_ids(Store *store, int64_t lane);
int64_t store_count_ready_before(Store *store, const Job *job);
/* The earliest retry_at in the lane, or INFINITY, and whether its job has had a try. */
double store_next_retry(Store *store, int64_t lane, bool *has_failed);
/* Makes jobs ready whose retry_at is at most until. */
void store_end_backoff(Store *store, int64_t lane, double until, int64_t most);

int64_t store_first_job_of(Store *store, int64_t batch);
/* The highest id among the batch's jobs in those states, or 0. */
int64_t store_last_job_of(Store *store, int64_t batch, JobStates states);
int64_t store_count_jobs_of(Store *store, int64_t batch, JobState either, JobState other);
int64_t store_last_number_of(Store *store, int64_t batch);
GArray *store_succeeded_of(Store *store, int64_t batch, int64_t above, int64_t most);

/* A search that no index serves goes by windows of ids, so that each step is brief. This is the
 * last id of the window above an id, or 0 if no job is above it. */
int64_t store_window_end(Store *store, int64_t above);
/* A batch's jobs in a window that have ended, unless they were cancelled before they started. */
GArray *store_results_of(Store *store, int64_t batch, int64_t above, int64_t last);

/* For `brim wait` and `cancel --all`. They concern submitted jobs only. The first is from the
 * highest id down, and the second in no order. */
GPtrArray *store_unfinished_submitted(Store *store, int64_t below, int64_t most);
GArray *store_unblocked_submitted(Store *store, int64_t most);
GArray *store_unreported_failures(Store *store, int64_t above, int64_t most);
void store_mark_reported(Store *store, int64_t job);

/* Ended jobs in a window that are due to go. Those of open runs are never due. */
GArray *store_jobs_ended_before(Store *store, double time, int64_t above, int64_t last,
                                int64_t most);
/* The total size of the logs that are kept. */
int64_t store_log_bytes(Store *store);
GArray *store_biggest_logs(Store *store, int64_t least_bytes, int64_t most);
GArray *store_oldest_logs(Store *store, int64_t most);
void store_remove_job(Store *store, const Job *job);
