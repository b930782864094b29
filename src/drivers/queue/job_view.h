#pragma once

/* A job as clients see it. */

#include "drivers/queue/state.h"

/* The facts, with no predictions. batch is NULL if its record is damaged. */
JobView job_view_of(const Queue *queue, const Job *job, const Batch *batch);
