#pragma once

/* The whole CPU time of a running process, from similar earlier ones (Tanno, Sugaya and Aso, 2007).
 */

#include "core/runtime/remaining.h"
#include "core/runtime/sharing.h"

/* The paper's constants: at most 10 runs, from the last 3 months, and memory curves that are alike
 * up to an error of 10%. */
#define SIMILAR_CANDIDATES 10
#define SIMILAR_HISTORY_SECONDS (92 * 86400.0)
#define SIMILAR_MEMORY_ERROR 0.1

/* How many of the times come before the cut with the highest between-class variance. */
size_t similar_cut(const double *times, size_t count);
/* The answer from the times that were kept. Leaves the method unset. */
SimilarEstimate similar_estimate(const double *times, size_t count);

/* method is one of the four, or ETA_SIMILAR for the most confident of them. */
SimilarEstimate similar_predict(EtaPredictor method, const RunningProcess *process,
                                WatchedRuns runs, double now);

/* Sets each one's seconds as the paper does, with a process counting as one task for each core that
 * it demands. It goes by use, and not by weight. */
void similar_share_cores(Competitor *all, size_t count, double cores);
