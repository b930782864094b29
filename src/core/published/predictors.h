#pragma once

/* The table of run-time predictors. All but `brim` give one time, with no range. */

#include "core/runtime/predictor.h"

extern const Predictor *const predictors[]; /* NULL ends it */

extern const Predictor predictor_request, predictor_last2, predictor_cps;
