#pragma once

/* Where every reader of job logs sends its jobs. */

#include "base/logged.h"
#include "io/formats/rows.h"

/* Slurm's default interval between samples of a job's memory. */
#define JOB_SINK_SAMPLE_SECONDS 30

typedef struct JobSink JobSink;

struct JobSink {
    Reading *reading;
    /* Gets each job that ran and ended. The job's text lasts only for the call. */
    void (*take)(const JobSink *sink, const LoggedJob *job);
    /* The cluster's own interval, asked for only where it matters; NULL for the default. */
    double (*sample_seconds)(const JobSink *sink);
    void *target;

    /* Set by the reader before the first job. */
    const char *file;
    double processors; /* of the machine, or NAN */
    double epoch;      /* the Unix time at which the log's clock reads 0 */
    bool is_dated;     /* else the log does not say, and its epoch is 0 */
};

/* Hands the job on, or counts it as skipped with the reason. Its memory is unknown if a scheduler
 * sampled it only as it started. */
void job_sink_offer(JobSink *sink, LoggedJob *job, size_t line);

#define SKIP_NOT_ENDED "still waiting or running"
