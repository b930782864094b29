#pragma once

/* Choosing a run-time predictor. */

#include "apps/cli/options.h"
#include "core/published/predictors.h"

#define OPTION_PREDICTOR(target)                                                                   \
    OPTION_VALUE("predictor", target, "NAME",                                                      \
                 "brim, request, last, last2, median, mean, weighted, cps...")
#define OPTION_STRATEGIES(target)                                                                  \
    OPTION_VALUE("strategies", target, "LIST",                                                     \
                 "those of last,median,mean,weighted that cps may use")
#define OPTION_MAX_HEAD_START(target)                                                              \
    OPTION_VALUE("max-head-start", target, "TIME", "the head start of the shortest jobs (3d)")

/* Each leaves its result alone if text is NULL. */
bool predictor_choose(const char *text, const Predictor **predictor, GError **error);
bool predictor_choose_strategies(const char *text, unsigned *strategies, GError **error);
/* Gives the default if text is NULL. */
bool predictor_choose_head_start(const char *text, double *seconds, GError **error);
