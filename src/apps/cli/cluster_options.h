#pragma once

/* The cluster file, and how to place on it. */

#include "core/sched/params.h"

typedef struct {
    char *path;
    char *curve;
    char *energy_weight;
    gboolean stays_on;
    GOptionEntry entries[5];
} ClusterOptions;

/* The option entries point into the struct, so it must not move afterwards. */
void cluster_options_init(ClusterOptions *options);
void cluster_options_clear(ClusterOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ClusterOptions, cluster_options_clear)

/* An array of Node, with any warnings on stderr. Sets all of rules but the risk. */
GArray *cluster_options_read(const ClusterOptions *options, PlacementRules *rules, GError **error);
