#pragma once

/* One round of measuring: the jobs, the machine, and what follows from them. */

#include "drivers/queue/state.h"

void tick_measure(Queue *queue);
