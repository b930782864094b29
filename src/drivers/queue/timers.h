#pragma once

/* Waking the queue from the main loop. */

#include "drivers/queue/state.h"

/* Sets the timer, unless it is due sooner already. */
void timer_arm(Queue *queue, Timer *timer, double delay);
void timer_stop(Timer *timer);
/* Has the main loop look for work soon. */
void dispatch_soon(Queue *queue);
