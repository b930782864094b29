#pragma once

/* Signs that a trace which reads well is not in the units that brim takes it to be in. */

#include "model/trace.h"

/* Adds to its warnings. */
void plausibility_check(Trace *trace);
