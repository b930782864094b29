#pragma once

/* What the jobs of a log held and did not use, by group, and the requests that would mend it. */

#include "drivers/learn/advice.h"

typedef enum {
    WASTE_BY_USER,
    WASTE_BY_ACCOUNT,
    WASTE_BY_PARTITION,
    WASTE_BY_NAME, /* as advice_kind_name gives it */
    WASTE_GROUPINGS,
} WasteGrouping;

typedef enum {
    WASTE_CPU,    /* core-hours */
    WASTE_MEMORY, /* GB-hours, of 2^30 bytes; what a job's peak leaves of its request */
    WASTE_GPU,    /* GPU-hours */
    WASTE_TIME,   /* core-hours up to the time limit, which are planned for and not held */
    WASTE_RESOURCES,
} WasteResource;

typedef struct {
    double held;     /* by the jobs that say how much they held */
    double measured; /* by those of them that also say what they used */
    double unused;   /* of that. One job's excess does not make up for another's waste */
} WasteSum;

typedef struct {
    double jobs;
    WasteSum of[WASTE_RESOURCES];
    double out_of_memory; /* jobs, as is the next */
    double timed_out;
} WasteTotals;

/* What a kind of job should ask for. Each amount is NAN where there is too little history. */
typedef struct {
    const LoggedJob *job; /* the latest of the kind */
    double jobs;          /* the most that any of the amounts rests on */
    double memory;
    double limit;
    double cpus;
    double gpus;
} Mend;

typedef struct {
    char *name;
    WasteTotals totals;
    double badness;
    Mend *mend; /* of the most wasteful kind that should ask for something else, or NULL */
} WasteGroup;

typedef struct {
    WasteTotals totals;
    size_t group_count; /* in the whole log */
    GPtrArray *groups;  /* WasteGroup, the worst first */
} Waste;

typedef struct {
    WasteGrouping by;
    /* With WASTE_RESOURCES, a group's badness is the sum of its shares in the unused CPU, memory
     * and GPUs, each over all that was measured. Unused time only breaks ties. */
    WasteResource sort;
    size_t most_groups;
    double risk;
} WasteQuery;

/* The log must be in order of submission, and outlive the result. */
Waste *waste_measure(const JobLog *log, const WasteQuery *query);
void waste_destroy(Waste *waste);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Waste, waste_destroy)
