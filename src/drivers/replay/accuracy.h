#pragma once

/* Scores predicted run times. */

#include "core/runtime/predictor.h"
#include "drivers/replay/pairs.h"

typedef struct {
    const char *predictor;
    double accuracy;
    double within_20_percent;
    double too_short;
    double below_low; /* these four are NAN for a predictor that gives no range */
    double above_high;
    double mean_log_width;
    double range_ratio; /* high over low, as a geometric mean */
} AccuracyScore;

AccuracyScore accuracy_score(const JobLog *log, const Predictor *predictor, const Range *ranges);

/* The jobs whose predicted times round to one power of two. */
typedef struct {
    double jobs;
    double below_low; /* counts, as is the next */
    double above_high;
} Octave;

/* From a second to 97 days. */
#define ACCURACY_OCTAVES 24

/* Both come zeroed. The first octave is of one second. */
void accuracy_details(const JobLog *log, const Range *ranges, Pairs *pairs,
                      Octave octaves[ACCURACY_OCTAVES]);
