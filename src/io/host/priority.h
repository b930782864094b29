#pragma once

/* This process's CPU scheduling policy and I/O priority. The supervisor uses this too, so it needs
 * only libc. */

#include <stdint.h>

/* All zeros is the default. */
typedef struct {
    int32_t policy;
    int32_t io;
} Priority;

/* A real-time policy reads as the default, since jobs that fill the machine would lock it up. */
Priority priority_get(void);
Priority priority_idle(void);
/* Sets as much of it as this process's rights allow. */
void priority_set(Priority priority);

/* Added to the nice value of a job that gives way. It is the default of nice(1), and leaves the job
 * about a tenth of a core that another wants. */
#define GIVING_WAY_NICE 10
