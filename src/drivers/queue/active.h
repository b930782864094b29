#pragma once

/* A running job: measuring it, pausing it, and learning from its end. */

#include "drivers/queue/state.h"

/* Takes over supervised. estimate is NULL for a job of an earlier daemon. */
void active_begin(Group *group, Job *job, Spawner *spawner, Supervised *supervised,
                  const Estimate *estimate);
/* Lets go of it, and leaves it running. */
void active_destroy(void *data);
Active *active_find(const Queue *queue, int64_t id);

void active_sample(Active *active);
/* Stops or continues it, as the user, the queue, its run and other work want. */
void active_apply_pause(Active *active);
void active_cancel(Active *active, Order order);
