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

/* Unknown if there is no earlier job and guesses are not allowed. Otherwise it fills lesson, which
 * is what to learn from when the job ends. chosen, unless NULL, gets the earlier jobs that the
 * duration's first times come from. */
Duration learner_predict(const Learner *learner, const JobRequest *ask, const Evidence *evidence,
                         Candidates *lesson, Chosen *chosen);
Range learner_range(const Learner *learner, const Duration *duration);

void learner_learn(Learner *learner, const Candidates *lesson, double seconds);
/* Learns from a job as if it had been asked when that was submitted, and returns the range that it
 * would have given. */
Range learner_review(Learner *learner, const JobRequest *ask, const Evidence *evidence,
                     double seconds);
/* Tells it how a range that it gave turned out. */
void learner_calibrate(Learner *learner, Range range, double seconds);
