#pragma once

/* What a cluster's configuration lets brim do. */

#include "io/formats/slurm_state.h"

typedef enum {
    FEATURE_ADVICE,
    FEATURE_HEAD_START,
    FEATURE_RUN_TIMES,
    FEATURE_OVERCOMMIT,
    FEATURE_ENERGY,
    FEATURE_ETA,
    FEATURES,
} Feature;

extern const char *const feature_names[FEATURES];

typedef struct {
    Feature feature;
    bool blocks; /* else it is a warning */
    char *text;
    char *line; /* for slurm.conf; or NULL */
} Finding;

/* An array of Finding, which owns them. */
GArray *findings_new(void);
/* The state must have its nodes. partitions, with commas, are those to overcommit, and over is the
 * one to do it with. */
GArray *setup_review(const SlurmState *state, const char *partitions, const char *over);
/* The first that blocks the feature, or NULL. */
const Finding *setup_blocker(const GArray *findings, Feature feature);

/* Whether this release of Slurm has what the feature needs, however it is configured. */
bool setup_release_allows(const SlurmState *state, Feature feature);
/* The socket that Slurm's AuthInfo names, or NULL for munge's usual one. */
char *setup_munge_socket(const SlurmState *state);
/* The whole points of priority that a job gains by waiting for so long; 0 if age does not count. */
double setup_age_points(const SlurmState *state, double seconds);
/* The longest head start that cannot keep an old job waiting for ever, in seconds. */
double setup_most_head_start(const SlurmState *state);
/* Whether jobs are bound to particular cores. */
bool setup_pins_cpus(const SlurmState *state);
bool setup_trusts(const SlurmState *state, int64_t uid);
/* "" if there is none. */
const char *setup_default_partition(const SlurmState *state);
