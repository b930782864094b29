#pragma once

/* How the followed processes share the machine. */

#include "drivers/watch/state.h"

/* Once they have been sampled. seconds is NAN for the first scan. */
void host_load_read(Watch *watch, double seconds, double newcomers);
/* The part of an ended process's demand that newcomers are expected to take up. */
double host_load_refill(const HostLoad *host_load);
