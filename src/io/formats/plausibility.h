#pragma once

/* Signs that a trace which reads well has other units or tasks than brim takes it to have. */

#include "base/trace.h"

/* Adds to its warnings. */
void plausibility_check(Trace *trace);
