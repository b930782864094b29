#pragma once

/* What overcommit needs and no configuration shows, found out by asking the controller. Nothing is
 * submitted or changed, and nothing waits for slurmdbd. */

#include "drivers/slurm/control.h"

/* Adds a Finding for each blocker. */
void probe_overcommit(const Control *control, const char *partitions, const char *over,
                      GArray *findings);
