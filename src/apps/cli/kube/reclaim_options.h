#pragma once

/* The options that say what a node can offer. */

#include "apps/cli/options.h"
#include "drivers/kube/reclaim.h"

typedef struct {
    char *risk;
    char *horizon;
    char *step;
    char *warm_up;
} ReclaimOptions;

#define OPTIONS_RECLAIM(options)                                                                   \
    OPTION_VALUE("risk", &(options)->risk, "R",                                                    \
                 "the chance that pods need what was offered (1%)"),                               \
        OPTION_VALUE("horizon", &(options)->horizon, "TIME",                                       \
                     "how far ahead the peak may lie (1d)"),                                       \
        OPTION_VALUE("step", &(options)->step, "TIME",                                             \
                     "peaks are of the mean use in this time (5m)"),                               \
        OPTION_VALUE("warm-up", &(options)->warm_up, "TIME",                                       \
                     "before a pod counts by its own use (2h)")

void reclaim_options_clear(ReclaimOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReclaimOptions, reclaim_options_clear)

/* The default rules, with the risk of the settings, and then the options. */
bool reclaim_options_read(const ReclaimOptions *options, ReclaimRules *rules, GError **error);
