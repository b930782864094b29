#pragma once

/* The predictor `brim`, for logs and for the local queue alike: it turns evidence into a
 * distribution, and learns from each job that ends. */

#include "core/runtime/scorer.h"

/* learn/stores.c says how it is stored. Raise the version there when the weights change meaning. */
typedef struct {
    Scorer scorer;
    /* The log odds of the tails at which the range is cut, so that 5% of jobs end past each. */
    double low_tail;
    double high_tail;
} Learner;

typedef struct {
    double seconds;
    double low;
    double high;
} Range;

void learner_init(Learner *learner);
/* Whether a learner from a store can be used. */
bool learner_is_sound(const Learner *learner);

/* Fills candidates. The evidence must have a job, or allow guesses. */
Duration learner_predict(const Learner *learner, const JobRequest *request,
                         const Evidence *evidence, Candidates *candidates);
Range learner_range(const Learner *learner, const Duration *duration);
/* Trains on the true time of a job, given what learner_predict has just said of it. */
void learner_learn(Learner *learner, const Candidates *candidates, const Duration *duration,
                   double seconds);
