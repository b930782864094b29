#pragma once

/* A running job: measuring it, pausing it and cancelling it. */

#include "drivers/queue/state.h"

void active_add_sample(Active *active, Sample sample);
void active_sample(Active *active);
/* Samples its memory alone, and adds that to the monitor. */
void active_sample_memory(Active *active);
/* Stops or continues it, as the user, the queue, its run and the scheduler want. */
void active_apply_pause(Active *active);
/* Lowers or restores its CPU weight. It has no cgroup until its supervisor has started. */
void active_apply_weight(Active *active);
void active_cancel(Active *active, Order order);
