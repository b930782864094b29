#pragma once

/* Daemons of other users or homes cannot talk to each other, so whichever filled the machine
 * first would keep it. One that has jobs waiting shows so by holding a name in the abstract socket
 * namespace, which anyone can list and which vanishes with its owner. Nothing connects to it. */

#include <sched.h>

/* Returns a descriptor that holds the name until it is closed, or -1. */
int rivals_announce(const cpu_set_t *cpus);
/* How many other daemons have jobs waiting for some of these CPUs. proc is an open /proc. */
int rivals_count(int proc, const cpu_set_t *cpus);
