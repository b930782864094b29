#pragma once

/* Run-time predictors that follow a stream of jobs. A predictor hears of a job when it is
 * submitted, when it starts and when it ends, in the order of time, and so cannot see ahead. */

#include "core/runtime/learner.h"

typedef struct {
    double processors;   /* of the machine; NAN to go by the most that were seen in use */
    unsigned strategies; /* those that `cps` may use, as bits */
} PredictorSetup;

typedef struct {
    Range range;
    const Duration *duration; /* until the job is learned; NULL where there is one time only */
    void *handle;             /* pass it to the later calls for this job */
} Prediction;

typedef struct {
    const char *name;
    const char *about;
    void *(*create)(const PredictorSetup *setup);
    void (*destroy)(void *state);
    Prediction (*predict)(void *state, const JobRequest *request);
    void (*start)(void *state, void *handle, const JobRequest *request);
    void (*learn)(void *state, void *handle, const FinishedJob *ended);
    bool is_request; /* it only repeats the limit */
    bool is_oracle;  /* the caller puts the truth in place of its answers */
} Predictor;

extern const Predictor predictor_brim;
