#pragma once

/* When jobs are expected to start and end. */

#include "drivers/queue/state.h"

typedef struct Outlook Outlook;

Outlook *outlook_new(Queue *queue);
void outlook_destroy(Outlook *outlook);
/* Fills in the predictions of a job that has not ended. */
void outlook_fill(Outlook *outlook, const Job *job, JobView *view);

/* Fills in the time left. */
void outlook_of_run(const Group *group, RunView *view);
