#pragma once

/* Weighs candidate times: the hand-set prior, corrected by a network with one hidden layer that
 * learns online. */

#include "core/runtime/candidates.h"

/* Hidden units. It is a judgement: one vector register of floats, which keeps predicting fast. */
#define SCORER_HIDDEN 16
/* The hidden units, then one that goes straight to each kernel's score. */
#define SCORER_UNITS (SCORER_HIDDEN + DURATION_KERNELS)

typedef struct {
    float features[SCORER_UNITS][CANDIDATE_FEATURES];
    float context[SCORER_UNITS][CANDIDATE_CONTEXT];
    float hidden[DURATION_KERNELS][SCORER_HIDDEN];
} ScorerLayers;

#define SCORER_WEIGHTS (sizeof(ScorerLayers) / sizeof(float))

typedef union {
    ScorerLayers layers;
    float all[SCORER_WEIGHTS];
} ScorerWeights;

typedef struct {
    ScorerWeights training;
    ScorerWeights average; /* of the recent training weights; these predict */
    ScorerWeights gradient;
    ScorerWeights squares; /* RMSprop's mean of the squared gradient */
    int64_t examples;
} Scorer;

void scorer_init(Scorer *scorer);
void scorer_weigh(const ScorerWeights *weights, const Candidates *candidates,
                  float shares[DURATION_KERNELS][DURATION_TIMES]);
/* Adds to gradient that of the objective, which it returns: the log-likelihood of seconds, plus a
 * multiple of the candidates' mean accuracy. */
double scorer_differentiate(const ScorerWeights *weights, const Candidates *candidates,
                            double seconds, ScorerWeights *gradient);
void scorer_learn(Scorer *scorer, const Candidates *candidates, double seconds);
