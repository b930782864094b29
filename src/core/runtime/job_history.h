#pragma once

/* Each user's latest ended jobs, and the learner that they have trained. The replays, `brim
 * predict`, the API and Slurm all predict and learn through this, so the same jobs, ending in the
 * same order, give the same answers everywhere. */

#include "core/runtime/learner.h"

typedef struct {
    Learner learner;   /* a caller may load and save it */
    GHashTable *users; /* arrays of FinishedJob, by JobRequest.user */
    size_t size;       /* in jobs, with an allowance for each user */
} JobHistory;

JobHistory *job_history_new(void);
void job_history_destroy(JobHistory *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobHistory, job_history_destroy)

/* Puts jobs in the order to learn them in: by end, then by submission. */
void job_history_sort(JobLog *log);
/* Trains on what was known when the job was submitted, and then adds it. */
void job_history_learn(JobHistory *history, const FinishedJob *job);
/* Adds a job that the learner has been trained on before. */
void job_history_add(JobHistory *history, const FinishedJob *job);
/* Likewise makes these the only jobs of a user. The log must be sorted. */
void job_history_replace(JobHistory *history, int64_t user, const JobLog *log);
/* Drops all jobs if its size is over most, and says whether it did. The learner stays. */
bool job_history_trim(JobHistory *history, size_t most);

/* From the user's jobs that had ended by the request's submit time. With neither those nor a
 * limit, it is a guess from round times. candidates may be NULL. */
Duration job_history_predict(const JobHistory *history, const JobRequest *request,
                             Candidates *candidates);
