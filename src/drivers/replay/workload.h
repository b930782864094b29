#pragma once

/* Job logs made ready for scoring. */

#include "base/logged.h"
#include "io/formats/reading.h"

/* A judgement: this many jobs take several gigabytes, so more is refused with a message. */
#define WORKLOAD_MOST_JOBS 50000000

typedef struct {
    JobLog *log;       /* in order of submission, with each job once */
    double processors; /* NAN if neither the user nor the log says */
    bool has_limits;   /* if any job has one, all those kept do */
} Workload;

/* processors is NAN unless the user said. Fails if no job is left. */
bool workload_read(Workload *workload, char *const *paths, double processors, Reading *reading,
                   GError **error);
/* The same, but it keeps the jobs with no limit. */
bool workload_read_all(Workload *workload, char *const *paths, Reading *reading, GError **error);
void workload_clear(Workload *workload);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Workload, workload_clear)
