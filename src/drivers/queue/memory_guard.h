#pragma once

/* Memory can fill between two samples. While more jobs than one a core run, this watches the free
 * memory, which is quick to read, and samples the jobs' memory as soon as that has fallen. */

#include "drivers/queue/state.h"

/* Call it when a job has started. It stops by itself. */
void memory_guard_arm(Queue *queue);
