#pragma once

/* One command a core, for when there is no daemon. A slot is a lock, so it is free again however
 * its process ends. A command inside another may also take that one's place, or each could wait for
 * the other. */

#include "io/host/home.h"

/* Has the PID of the `brim exec` around a command. */
#define SLOTS_OUTER_VARIABLE "BRIM_EXEC"

/* The cores that this process may use, within its cgroups' quotas. */
int slots_count(void);
/* Takes a slot until this process ends. Without waits, it takes one only if one is free. home may
 * be NULL. */
void slots_take(const Home *home, bool waits);
