#pragma once

/* How many like jobs may run at once. The limit starts at one a core, rises while throughput does,
 * and stays below a crowd in which jobs have failed. A zeroed struct is empty. */

#include <stdbool.h>

#include "base/signature.h"

/* A crowd is all jobs of one program. Closer levels would split it by such things as whether a
 * job's output file exists yet. */
#define RAMP_LEVEL MATCH_PROGRAM

typedef struct {
    double limit;
    /* The mean length of jobs that started among no more than one a core, and their number. */
    double base_seconds;
    double base_jobs;
    double shortest; /* of those lengths */
    /* The times from one end to the next at one a core: their number, mean and variance. */
    double gaps;
    double gap_mean;
    double gap_variance;
    /* The round that is under way. It ends once as many jobs have completed as ran at once. */
    double round_jobs;
    double round_lengths;
    double round_job_seconds;
    double round_seconds;
    double flat_rounds; /* in a row, in which more jobs at once brought no more throughput */

    double ceiling;      /* since jobs failed in a wider crowd; 0 for none */
    double ceiling_jobs; /* that have completed since */
    double alarm;        /* failures in wide crowds, less those that are to be expected anyway */
    double failure_rate; /* at one a core, and the number of jobs that this rests on */
    double narrow_jobs;
} Ramp;

/* What has happened among like jobs, from the end of one to the end of the next. */
typedef struct {
    double slots;       /* the jobs that make one a core */
    double first_crowd; /* the like jobs at this one's start, and at its end, with itself */
    double last_crowd;
    double length; /* of this one, and the age of the oldest that goes on */
    double oldest;
    double seconds;     /* in which any ran */
    double job_seconds; /* summed over them */
    bool has_failed;
    bool is_first; /* to end, since none ran */
} RampSample;

/* True if the job failed, and the crowd is taken to be the cause. */
bool ramp_learn(Ramp *ramp, RampSample sample);
double ramp_limit(const Ramp *ramp, double slots);
/* Whether more jobs at once have been tried, and brought no more throughput. */
bool ramp_is_flat(const Ramp *ramp);
/* Whether a ramp that was read from a store has valid values. */
bool ramp_is_sound(const Ramp *ramp);
