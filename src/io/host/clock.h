#pragma once

#include <sys/resource.h>

/* Seconds on a clock that neither jumps nor counts suspend. */
double clock_steady(void);
double clock_unix(void);
/* The CPU time of one process without its children, or NAN. */
double clock_cpu_of(int pid);

/* User and system time together. */
static inline double clock_cpu_in(const struct rusage *usage)
{
    return (double)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) +
           (double)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) / 1e6;
}
