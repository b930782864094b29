#pragma once

/* The queue's two rhythms: starting what fits whenever something changes, and measuring at a
 * steady pace for as long as there are jobs. */

#include "drivers/queue/state.h"

void dispatch_open(Queue *queue);
void dispatch_close(Queue *queue);
