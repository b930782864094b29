#pragma once

/* The predictor `brim` for a running process: the run-time distribution of like commands, given
 * the CPU time already used, sharpened by its memory curve, by `similar`, and by its place in a
 * file. */

#include "base/watch_view.h"
#include "base/watched.h"
#include "core/runtime/learner.h"
#include "core/runtime/spread.h"

typedef struct {
    Spread cpu_time;
    double cores; /* that like runs demanded from here on; NAN unless it has behaved like them */
    /* How wide the body of the distribution is beside its tails; 1 for a log-normal one. */
    double body;
    size_t runs;
    MatchLevel match_level;
    bool by_memory;
    bool by_offset;
    bool has_outlived; /* it has run for longer than 95% of the distribution */
} Remaining;

/* One value for a process's whole CPU time, as published/tanno.h gives it. */
typedef struct {
    double cpu_time;  /* NAN with no runs */
    double deviation; /* of the runs; NAN for under two */
    double confidence;
    size_t runs;
    EtaPredictor method;
} SimilarEstimate;

/* The learner may be NULL if there are no runs. by_offset is the CPU time left by its place in a
 * file, or NAN. The range leaves out the share tail of the distribution on each side. */
Remaining remaining_predict(const Learner *learner, const RunningProcess *process, WatchedRuns runs,
                            SimilarEstimate similar, double by_offset, double tail, double now);
/* The probability, by the runs alone, that its whole run takes more CPU time than this; or NAN. */
double remaining_survival(const Learner *learner, const RunningProcess *process, WatchedRuns runs,
                          SimilarEstimate similar, double cpu_time, double now);
/* The deviation of log time of an estimate from a file offset, as like runs have shown it. */
double remaining_offset_deviation(const Watched *process, WatchedRuns runs);
/* Trains on a process that has ended. runs are those before it. */
void remaining_learn(Learner *learner, const Watched *ended, WatchedRuns runs);
