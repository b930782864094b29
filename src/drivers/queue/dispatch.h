#pragma once

/* The queue's two rhythms: starting what fits whenever something changes, and measuring at a
 * steady pace for as long as there are jobs. */

#include "drivers/queue/state.h"

/* Has the main loop look for work soon. */
void dispatch_soon(Queue *queue);
void dispatch_stop(Queue *queue);
