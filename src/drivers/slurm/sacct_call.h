#pragma once

/* One read of the ended jobs, in a thread of its own. slurmdbd may stall for minutes, and a cycle
 * must not. */

#include "drivers/slurm/control.h"

typedef struct SacctCall SacctCall;

SacctCall *sacct_call_start(const Control *control, double from, double to);
/* It does not wait. A read that still runs ends by itself, or with the process. */
void sacct_call_destroy(SacctCall *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SacctCall, sacct_call_destroy)

/* Whether it has ended within so many seconds, which may be INFINITY. */
bool sacct_call_wait(SacctCall *call, double seconds);
/* Once it has ended: what control_read_ended gave, and the time that it read up to. */
JobLog *sacct_call_take(SacctCall *call, double *to, GError **error);
