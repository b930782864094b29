#include "io/host/clock.h"

#include <math.h>
#include <time.h>

static double read_clock(clockid_t clock)
{
    struct timespec now;
    return clock_gettime(clock, &now) ? NAN : (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

double clock_steady(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

double clock_unix(void)
{
    return read_clock(CLOCK_REALTIME);
}

double clock_cpu_of(int pid)
{
    clockid_t clock;
    return clock_getcpuclockid(pid, &clock) ? NAN : read_clock(clock);
}
