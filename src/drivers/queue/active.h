#pragma once

/* A running job: measuring it, pausing it and cancelling it. */

#include "drivers/queue/state.h"

void active_add_sample(Active *active, Sample sample);
void active_sample(Active *active);
/* Stops or continues it, as the user, the queue, its run and the scheduler want. */
void active_apply_pause(Active *active);
void active_cancel(Active *active, Order order);
