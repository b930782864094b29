#pragma once

/* The life of a `brim run`, which is tied to its client. */

#include "drivers/queue/state.h"

/* Opens a run that the store has. One whose batch is damaged is closed at once. */
void runs_begin(Queue *queue, int64_t batch);
/* NULL unless the batch is an open run. */
Group *runs_find(const Queue *queue, int64_t batch);
/* It starts no more jobs. */
void runs_halt(Group *group, const char *reason);
/* Ends its running jobs. */
void runs_cancel(Group *group, Order order);
/* The facts, with no predictions. */
RunView runs_view(const Group *group);
/* Each does nothing unless the group, which may be NULL, is an open run. */
void runs_note_end(Group *group, const Job *job);
void runs_note_time(Group *group, double seconds);

/* The first is for a step of one node on Slurm, and the second for one of this machine. */
void runs_add_step(Group *group, const StepResult *step, double cores, bool has_run);
void runs_count_step(Queue *queue, const Zone *zone, const StepResult *step);
/* Ends the runs whose clients died while no daemon was there to notice. */
void runs_check_clients(Queue *queue);
/* Closes the runs that are over. False if there were none. */
bool runs_settle(Queue *queue);
