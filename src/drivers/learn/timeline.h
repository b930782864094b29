#pragma once

/* Shows a log to a predictor as it happened. */

#include "core/runtime/predictor.h"

/* Puts the jobs in order of submission. Those of one moment keep their order. */
void timeline_sort(JobLog *log);

/* The log must be sorted. ranges, unless NULL, gets what was predicted for each job. */
void timeline_play(const JobLog *log, const Predictor *predictor, const PredictorSetup *setup,
                   Range *ranges);
