#pragma once

/* Requests for the steps of a workflow, as its manager's configuration. */

#include <stdbool.h>
#include <stdio.h>

/* A judgement: no config of this size is brim's. */
#define WORKFLOW_CONFIG_MOST_BYTES ((size_t)64 << 20)

/* Whether the text starts as what these functions write. */
bool workflow_config_is_ours(const char *text);

/* For a Nextflow process or a Snakemake rule. NAN leaves the workflow's own request. */
typedef struct {
    const char *name;
    double memory; /* bytes */
    double limit;  /* seconds */
    double cpus;
    double old_memory; /* the workflow's own requests, or NAN */
    double old_limit;
} StepRequest;

/* Whether the format can express the name. Steps with other names are left out. */
bool nextflow_takes_name(const char *name);
bool snakemake_takes_name(const char *name);

/* A second try gets twice the first or the old request, whichever is more, and a third twice
 * that. */
void nextflow_config_write(FILE *file, const StepRequest *steps, size_t count, double risk);
/* The config.yaml of a profile. */
void snakemake_profile_write(FILE *file, const StepRequest *steps, size_t count, double risk);
