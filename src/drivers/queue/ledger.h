#pragma once

/* Changes on their way to the store. On a full disk they wait here, and a job's record file stays
 * until the store has its end, so nothing is lost if the daemon dies meanwhile. */

#include "drivers/queue/state.h"

/* The longest that a change waits for others. A judgement: dozens of brief jobs then share a
 * commit, and nobody sees the store lag. */
#define LEDGER_LAG_SECONDS 0.05

void ledger_open(Queue *queue);
void ledger_close(Queue *queue);

void ledger_note(Queue *queue, Job *job);
/* Takes back a change that could not be saved. */
void ledger_forget(Queue *queue, const Job *job);
/* Notes a job that ends with no exit status. */
void ledger_end(Queue *queue, Job *job, JobState state, const char *reason);
void ledger_close_run(Queue *queue, int64_t batch, const char *reason);
bool ledger_is_closing(const Queue *queue, int64_t batch);

bool ledger_is_saved(const Queue *queue);
/* False while all unsaved changes may wait, to share a commit. Those are the first start and the
 * success of a run's brief job, which the next daemon can tell from the job's record. */
bool ledger_is_due(const Queue *queue);
/* Saves all changed jobs, and takes one step in closing runs and in settling dependants. */
bool ledger_save(Queue *queue, GError **error);
/* Saves, and on failure holds back all starts for a while. */
bool ledger_save_or_hold(Queue *queue);
void ledger_hold(Queue *queue, const GError *trouble);

/* The latest state of a job, as a new reference; NULL if there is none. */
Job *ledger_job(Queue *queue, int64_t id);
/* The same for a job just read from the store, with no new reference. */
Job *ledger_latest(const Queue *queue, Job *stored);
/* The job that a user named. */
Job *ledger_named_job(Queue *queue, int64_t id, GError **error);
