#pragma once

/* Seconds on a clock that neither jumps nor counts suspend. */
double clock_steady(void);
double clock_unix(void);
/* The CPU time of one process without its children, or NAN. */
double clock_cpu_of(int pid);
