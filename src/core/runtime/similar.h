#pragma once

/* The whole CPU time of a running process, from similar earlier ones (Tanno, Sugaya and Aso, 2007).
 */

#include "base/watch_view.h"
#include "base/watched.h"

#define SIMILAR_CANDIDATES 10
#define SIMILAR_HISTORY_SECONDS (92 * 86400.0)
/* Curves are alike up to this memory error. */
#define SIMILAR_MEMORY_ERROR 0.1

typedef struct {
    double cpu_time;  /* NAN with no runs */
    double deviation; /* of the runs; NAN for under two */
    double confidence;
    size_t runs;
    EtaPredictor method;
} SimilarAnswer;

/* How many of the times come before the cut with the highest between-class variance. */
size_t similar_cut(const double *times, size_t count);
/* The answer from the times that were kept. Leaves the method unset. */
SimilarAnswer similar_judge(const double *times, size_t count);

/* method is one of the four, or ETA_SIMILAR for the most confident of them. */
SimilarAnswer similar_predict(EtaPredictor method, const Underway *process, WatchedRuns runs,
                              double now);
