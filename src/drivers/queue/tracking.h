#pragma once

/* Follows a job from its start to its end, and learns from that. */

#include "drivers/queue/state.h"

/* Takes over supervised, and own, which is NULL for a job of an earlier daemon. */
void tracking_begin(Group *group, Job *job, Spawner *spawner, Supervised *supervised, JobTask *own);
/* Lets go of an Active, and leaves its job running. */
void tracking_drop(Active *active);

/* The same for a command of `brim exec` that has run for so many seconds; and its end, with its
 * result or else NULL. */
void tracking_begin_exec(Group *group, Job *job, JobTask *own, double age);
void tracking_end_exec(Active *active, const ExecResult *result);

/* The same for a job on Slurm. One of an earlier daemon is moved to its node once that is known.
 * last is its worker's last sample, or NULL. loss is the reason if the record has no result. */
void tracking_begin_remote(Allocation *allocation, Job *job, JobTask *own);
void tracking_move_remote(Active *active, Allocation *allocation);
void tracking_end_remote(Active *active, const Record *record, const Sample *last,
                         const char *loss);
