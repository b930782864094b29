#pragma once

/* Lists are arrays of Job, or of int64_t ids, in order of id unless they say otherwise. */

#include "model/job.h"
#include "store/store.h"

/* A job with an id of 0 gets a new one, which no job has had before. */
void store_save_job(Store *store, Job *job);
Job *store_job(Store *store, int64_t id);
GPtrArray *store_jobs_after(Store *store, int64_t id, bool ended_too, int64_t most);
/* Queued jobs come by priority, and ended ones from the highest id down. */
GPtrArray *store_jobs_at(Store *store, JobStage stage, int64_t offset, int64_t most);
GPtrArray *store_running_jobs(Store *store);
GPtrArray *store_blocked_jobs(Store *store, int64_t most);
void store_count_states(Store *store, int64_t counts[JOB_STATES]);
void store_unpause_jobs(Store *store);

/* A job is ready if it is queued, and neither paused nor blocked. These lists are in the order
 * of starting: by priority, then id. */
GArray *store_ready_lanes(Store *store);
GPtrArray *store_ready_jobs(Store *store, int64_t lane, int64_t most);
GArray *store_ready_ids(Store *store, int64_t lane);
int64_t store_count_ready_before(Store *store, const Job *job);

int64_t store_first_job_of(Store *store, int64_t batch);
int64_t store_count_jobs_of(Store *store, int64_t batch, JobState either, JobState other);
/* The jobs that succeeded in the latest fresh run of a list and in those that resumed it. */
GArray *store_succeeded_in_list(Store *store, int64_t list);

/* For `brim wait` and `cancel --all`. They concern submitted jobs only. */
GPtrArray *store_unfinished_submitted(Store *store);
bool store_has_unfinished(Store *store);
GArray *store_unreported_failures(Store *store);
void store_mark_reported(Store *store, int64_t job);

void store_add_dependency(Store *store, int64_t job, int64_t needs);
/* The jobs that it runs after and that have not succeeded. */
GArray *store_needs_of(Store *store, int64_t job);
/* After a job has ended, unblocks its dependants, or cancels them and theirs. True if any. */
bool store_settle_dependants(Store *store, const Job *job);

/* Ended jobs that are due to go. Those of open runs are never due. */
GArray *store_jobs_ended_before(Store *store, double time, int64_t most);
/* The oldest jobs with logs, beyond the newest that fit in bytes. */
GArray *store_logs_beyond(Store *store, double bytes, int64_t most);
void store_remove_job(Store *store, const Job *job);
