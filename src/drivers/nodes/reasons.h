#pragma once

/* Asks Slurm why requests wait: at once for a new one, and then ever more seldom. A thread runs
 * squeue, so that a slow controller holds nothing up. */

#include <glib.h>

typedef struct Reasons Reasons;
typedef void (*ReasonSink)(int64_t slurm_job, const char *reason, void *data);

/* It lasts as long as the process. The sink is called from the main loop. */
Reasons *reasons_new(ReasonSink sink, void *data);
/* Says that a new request waits. */
void reasons_hurry(Reasons *reasons);
/* Asks about these int64_t jobs, if there are any and it is time to. */
void reasons_ask(Reasons *reasons, const GArray *jobs);
