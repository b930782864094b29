#include "usage/demand.h"

#include <math.h>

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
