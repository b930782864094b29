#pragma once

/* Longest processing time first: a run's long jobs start early, so that none is left to run alone
 * at the end. A job's rank says how much longer it is than the run's first job, in coarse steps, so
 * that jobs of about one length keep their order. */

#include "drivers/queue/state.h"

/* Lasts for one page of a batch's jobs. */
typedef struct Ranking Ranking;

Ranking *ranking_new(Queue *queue, const Batch *batch);
void ranking_destroy(Ranking *ranking);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ranking, ranking_destroy)

/* Takes the jobs in their order. The rank is 0 for each job of a batch that keeps its order. */
int64_t ranking_rank(Ranking *ranking, Job *job);
/* The rank of a job that comes by itself. One of unknown length ranks as one of a second. */
int64_t ranking_rank_alone(Queue *queue, const Job *job);
