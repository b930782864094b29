#pragma once

/* The options of `brim run --on slurm`. */

#include "base/batch.h"
#include "base/error.h"

typedef struct {
    char *place;
    char *max_nodes;
    char *partition;
    char *account;
    char *qos;
    char *time;
    char **others;
    char *cluster;
    char *energy_weight;
    GOptionEntry entries[10];
} SlurmOptions;

/* The option entries point into the struct, so it must not move afterwards. */
void slurm_options_init(SlurmOptions *options);
void slurm_options_clear(SlurmOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlurmOptions, slurm_options_clear)

/* The first takes what the user typed, before the other options do. The second then asks Slurm
 * where the batch can run, and does nothing for a batch of this machine. */
bool slurm_options_apply(const SlurmOptions *options, Batch *batch, GError **error);
bool slurm_options_locate(const SlurmOptions *options, Batch *batch, GError **error);
