#pragma once

/* The state of the whole machine, from /proc and the cgroup limits. */

#include <sched.h>

#include "io/host/cgroup.h"

typedef struct Machine Machine;

/* Running totals in seconds. Only differences between two readings mean anything. */
typedef struct {
    double idle[CPU_SETSIZE]; /* with I/O waits, and time that a hypervisor took */
    double io_stalled;
    double memory_stalled; /* NAN where the kernel does not say */
    CpuQuota quota;
} Counters;

Machine *machine_open(const char *root);
void machine_destroy(Machine *machine);

int machine_proc(const Machine *machine);
const Cgroups *machine_cgroups(const Machine *machine);
const char *machine_boot(const Machine *machine);

void machine_read_counters(const Machine *machine, Counters *counters);
Memory machine_whole_memory(const Machine *machine);
/* The same, within this process's cgroup limits. */
Memory machine_memory(const Machine *machine);
/* Processes and threads: of all users, which is quick to read, and of this user. */
double machine_tasks(const Machine *machine);
double machine_own_tasks(const Machine *machine);
/* The share of all CPUs' time that was busy between two readings. */
double machine_load(const Counters *before, const Counters *after, double seconds);
/* The processor's name, or "". */
char *machine_model(const Machine *machine);
/* Threads that want a CPU at this instant, the caller's left out. */
double machine_runnable(const Machine *machine);
