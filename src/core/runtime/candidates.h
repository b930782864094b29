#pragma once

/* The times that a job might take, each described for the scorer. Most are the times of earlier
 * jobs; the rest are guesses from its limit, from like jobs that still run, and round times. */

#include "core/runtime/duration.h"
#include "core/runtime/finished_job.h"

#define CANDIDATE_FINISHED_JOBS 24
#define CANDIDATE_FEATURES 40
#define CANDIDATE_CONTEXT 24

/* Laid out by feature, so that loops over the candidates vectorise. */
typedef struct {
    float features[CANDIDATE_FEATURES][DURATION_TIMES];
    float context[CANDIDATE_CONTEXT];
    /* Log weights that are set by hand, and that learning corrects. */
    float prior[DURATION_KERNELS][DURATION_TIMES];
    float times[DURATION_TIMES];
} Candidates;

/* The earlier jobs that the first candidates come from, newest first. */
typedef struct {
    const FinishedJob *at[CANDIDATE_FINISHED_JOBS];
    size_t count;
} Chosen;

Chosen candidates_choose(const JobRequest *ask, const Evidence *evidence);
/* Needs a chosen job, unless the evidence allows guesses. */
void candidates_describe(Candidates *candidates, const JobRequest *ask, const Evidence *evidence,
                         const Chosen *chosen);
