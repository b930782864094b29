#pragma once

/* The queue of some partitions, as one pool of like CPUs that can be played forward. A job counts
 * at the CPUs that it keeps from others, by whole cores, whole nodes or its share of the memory. */

#include "core/sched/starts.h"
#include "drivers/slurm/state.h"

/* Waiting jobs and array tasks after this many are not played. A judgement: Slurm's backfilling
 * looks at 500, and these take about two seconds. */
#define QUEUE_MODEL_MOST_WAITING 20000

typedef struct QueueModel QueueModel;

/* partitions has commas. The caller holds the lock for this and for asking, but not to play. */
QueueModel *queue_model_new(const Advisor *advisor, const char *partitions);
void queue_model_destroy(QueueModel *model);

/* Whether jobs that the state does not show hold some of its CPUs. */
bool queue_model_has_unseen_jobs(const QueueModel *model);
/* For a waiting job, or a task of it counted from 0. Its start, in seconds from the state's time,
 * is there once the model is played. NULL if the job is not in the model. */
const Spread *queue_model_ask(QueueModel *model, const SlurmJob *job, size_t task);
void queue_model_play(QueueModel *model);
