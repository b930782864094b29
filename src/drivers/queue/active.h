#pragma once

/* A running job: measuring it, pausing it and cancelling it. */

#include "drivers/queue/state.h"

/* The root of its processes: its supervisor, or the client that runs it. 0 while it starts, and
 * on Slurm. */
int active_pid(const Active *active);
bool active_waits_for_room(const Active *active);
/* Those of this machine and those on Slurm, borrowed, by id. */
GPtrArray *actives_everywhere(const Queue *queue);
/* The job with this root, or NULL; and the innermost one that a process is part of. */
Active *active_of(const Queue *queue, int pid);
Active *active_around(const Queue *queue, int pid);
/* Says that a `brim exec` within it begins (1) or ends (-1). Meanwhile those count in its place. */
void active_count_inner(Active *active, int change);

void active_add_sample(Active *active, Sample sample);
void active_sample(Active *active);
/* Samples its memory alone, and adds that to the monitor. */
void active_sample_memory(Active *active);
/* Stops or continues it, as the user, the queue, its run and the scheduler want. */
void active_apply_pause(Active *active);
/* Lowers or restores its CPU weight. It has no cgroup until its supervisor has started. */
void active_apply_weight(Active *active);
void active_order(Active *active, Order order);
void active_cancel(Active *active, Order order);
/* Does what no supervisor is there to do: keeps a time limit, kills what ignores being cancelled,
 * and notices a Ctrl-Z. */
void active_enforce(Active *active);
