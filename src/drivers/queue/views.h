#pragma once

/* Jobs and the queue as clients see them. */

#include "drivers/queue/state.h"

/* The facts, with no predictions. batch is NULL if its record is damaged. */
JobView views_of_job(const Queue *queue, const Job *job, const Batch *batch);
