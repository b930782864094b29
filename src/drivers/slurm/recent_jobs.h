#pragma once

/* Recent jobs from sacct, as any user may read them. It needs no root, daemon or store. */

#include "base/logged.h"
#include "io/formats/reading.h"

/* How far back to read, unless the user says. A judgement: a month has several runs of most jobs,
 * and is within the MaxQueryTimeRange of most sites. */
#define RECENT_JOBS_SECONDS (30 * 86400.0)

typedef struct {
    const char *user; /* NULL for the caller */
    bool is_everyone; /* all users that sacct shows to the caller */
    const char *job;  /* if not NULL, this job or array alone, whoever ran it and whenever */
    double seconds;   /* how far back */
} RecentJobs;

/* Whether sacct is installed. */
bool recent_jobs_are_available(void);
/* Those that have ended, in order of their ends. Malformed rows are counted in reading. */
JobLog *recent_jobs_read(const RecentJobs *which, Reading *reading, GError **error);
