#pragma once

/* Follows a job from its start to its end, and learns from that. */

#include "drivers/queue/state.h"

/* Takes over supervised, and own, which is NULL for a job of an earlier daemon. */
void tracking_begin(Group *group, Job *job, Spawner *spawner, Supervised *supervised, JobTask *own);
/* Lets go of an Active, and leaves its job running. */
void tracking_drop(void *data);
