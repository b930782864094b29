#pragma once

/* What an advisor is opened with. */

#include "core/sched/params.h"
#include "drivers/slurm/control.h"

typedef struct {
    Control control;
    /* The switches. What is off is only recorded as advice. */
    bool sets_run_times;
    bool overcommits;
    bool sets_weights;
    bool gives_head_starts;
    /* To overcommit, with commas. Without that switch, NULL is the default one. */
    const char *partitions;
    const char *over;
    const GArray *cluster; /* of Node; NULL for none */
    PlacementRules rules;
    double risk;
    double history; /* seconds of sacct to begin with; below 0 for one that will only undo */
    void (*say)(const char *text);
    double sacct_seconds; /* that a cycle waits for sacct; 0 for as long as that takes */
    /* With commas, or NULL. If any is given, only the jobs that one of them names are touched. */
    const char *users;
    const char *accounts;
    const char *qos;
    double most_head_start; /* seconds */
} AdvisorSetup;

typedef struct Advisor Advisor;
