#pragma once

/* The CPU that other people's niced and idle-priority processes use. The kernel pushes such work
 * aside for brim's jobs, so it is no competition. */

#include <sched.h>

#include "io/host/census.h"

/* Zeroed memory is empty. */
typedef struct {
    double cores[CPU_SETSIZE]; /* by the CPU on which each process last ran */
    Census *census;
} NicedLoad;

bool process_is_niced(const Process *process);

/* The use since the read before, or else since each process began. proc is an open /proc. */
void niced_read(NicedLoad *load, int proc, double now);
void niced_clear(NicedLoad *load);
