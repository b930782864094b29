#pragma once

/* Scores predicted run times. */

#include "runtime/predictor.h"

typedef struct {
    const char *predictor;
    double accuracy;
    double within_20_percent;
    double too_short;
    double below_low; /* these three are NAN for a predictor that gives no range */
    double above_high;
    double mean_log_width;
} AccuracyScore;

AccuracyScore accuracy_score(const JobLog *log, const Predictor *predictor, const Range *ranges);
