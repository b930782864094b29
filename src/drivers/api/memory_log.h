#pragma once

/* The memory of jobs over time. The store keeps only their peaks, so this covers the latest jobs
 * that ran while the API was served. It lives on the main loop. */

#include "base/profile.h"
#include "drivers/queue/queue.h"

typedef struct MemoryLog MemoryLog;

typedef struct {
    double from;   /* the job's age at the start of the profile */
    Profile bytes; /* which stand in the place of cores */
} MemorySeries;

MemoryLog *memory_log_new(const Queue *queue);
void memory_log_destroy(MemoryLog *log);
/* Of the try that started then. It is empty if there is none. */
MemorySeries memory_log_of(const MemoryLog *log, int64_t job, double started);
