#pragma once

/* A head start counts a waiting job as submitted earlier, by more the shorter it is expected to be.
 * It changes only the order, and no job is passed by one that came more than the bound after it.
 * Slurm's advisor and the replay both go by these rules. */

#include <glib.h>

#include "core/runtime/duration.h"

/* Seconds. Chosen on KTH-SP2 and CTC-SP2, where less loses part of the gain. */
#define HEAD_START_BOUND (72 * 3600.0)

/* The run time that a job counts as. limit may be NAN. NAN if the duration is unknown. */
double head_start_run_time(const Duration *duration, double limit);
/* From 0 to bound, for a job that takes this share of the processors. 0 for a run_time of NAN. */
double head_start_seconds(double run_time, double share, double bound);
/* The wait after which any job is overdue. longest_wait is of all jobs so far, those that still
 * wait included. */
double head_start_overdue_after(double longest_wait, double bound);
/* What a head start then rises to, so that only the shortest jobs still pass the job. */
double head_start_when_overdue(double seconds, double bound);

/* A job overruns when it runs far longer than it counted as. Its user's jobs then lose their head
 * starts: those that wait, and those that come while it runs and for a time after. */
typedef struct Overruns Overruns;

Overruns *overruns_new(void);
void overruns_destroy(Overruns *overruns);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Overruns, overruns_destroy)

/* The seconds after which a job that counted as run_time has overrun. */
double overrun_after(double run_time);
/* Tells of a job that runs or has ended. It does nothing unless that has overrun. */
void overruns_observe(Overruns *overruns, int64_t user, double run_time, double elapsed,
                      double time);
/* Whether a job that the user submitted at this time has lost its head start. */
bool overruns_forfeit(const Overruns *overruns, int64_t user, double submit);
