#include "core/runtime/predictor.h"

const Predictor *const predictors[] = {
    &predictor_request,  &predictor_last, &predictor_last2, &predictor_median, &predictor_mean,
    &predictor_weighted, &predictor_cps,  &predictor_brim,  &predictor_oracle, NULL,
};
