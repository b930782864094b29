#pragma once

/* The wait before a failed job's next try. It lets a passing fault pass, such as a busy server. */

#include "base/job.h"

/* No wait is longer. A judgement: enough for a server to restart, and bearable for someone who
 * waits for a run. */
#define BACKOFF_MOST_SECONDS 30.0

/* For a job that has just failed. */
double backoff_seconds(const Job *job);
/* The sentence for `brim why`, for a job whose retry_at is set. */
char *backoff_explain(const Job *job);
