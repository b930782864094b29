#pragma once

/* The times that a job might take, each described for the scorer. Most are the times of earlier
 * jobs; the rest are guesses from its limit and round times. */

#include "core/runtime/duration.h"
#include "core/runtime/finished_job.h"

/* The stored weights fix these sizes, which were chosen on the public logs. */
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
    /* The first times are those of this many earlier jobs, newest first. */
    size_t jobs;
    size_t places[CANDIDATE_FINISHED_JOBS]; /* of those jobs in the evidence */
} Candidates;

/* The evidence must have a job, or allow guesses. */
void candidates_describe(Candidates *candidates, const JobRequest *request,
                         const Evidence *evidence);
