#include "core/cpu/demand.h"

#include <math.h>

/* The past fades in this many seconds, and never counts as more than this much running. */
#define FADING_SECONDS 3.0
#define MOST_PAST_RUN 0.25

double demand_of_thread(double run, double wait, double wall)
{
    return run > 0 ? run / fmax(wall - wait, run) : 0;
}

double demand_of_passing(double cpu_time, double wait_ratio, double wall)
{
    if (!(cpu_time > 0 && wall > 0))
        return 0;
    /* Treat them as the few unbroken threads that would account for the running and queueing.
     * A whole number keeps a noisy ratio from making a serial script look wider than one core. */
    double threads = fmax(1, round(cpu_time * (1 + wait_ratio) / wall));
    double run = cpu_time / threads;
    return fmax(cpu_time / wall, threads * demand_of_thread(run, run * wait_ratio, wall));
}

/* Intervals count by how much they saw. One that catches only a script's shell and its `sleep` sees
 * a millisecond of running behind a long wait, which says little about the work between them. */
void queueing_add(Queueing *queueing, double run, double wait, double wall)
{
    double kept = fmin(exp(-wall / FADING_SECONDS), MOST_PAST_RUN / queueing->run);
    *queueing = (Queueing){kept * queueing->run + run, kept * queueing->wait + wait};
}

double queueing_ratio(const Queueing *queueing)
{
    return queueing->run > 0 ? queueing->wait / queueing->run : 0;
}
