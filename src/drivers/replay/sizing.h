#pragma once

/* Scores rules that size each job's memory or time limit at its submission. */

#include "base/logged.h"
#include "drivers/replay/pairs.h"
#include "drivers/replay/risk_test.h"

typedef enum {
    SIZED_MEMORY,
    SIZED_LIMIT,
} Sized;

typedef struct SizingRule SizingRule;

/* What a rule has been told of the ended jobs of one kind. */
typedef struct KindStats KindStats;

struct SizingRule {
    const char *name;
    const char *about;
    /* NULL for brim, which is the recommender. */
    double (*size)(const KindStats *kind, const LoggedJob *job, double request);
    bool is_for_limits_only;
};

/* The first is `request` and the last `brim`. A NULL name ends them. */
extern const SizingRule sizing_rules[];

/* What a job used and what it asked for, in bytes or seconds. Either may be NAN. */
double sizing_use(Sized sized, const LoggedJob *job);
double sizing_request(Sized sized, const LoggedJob *job);

/* Sets what the rule gives each job, by its place in the log. NAN where it has no answer and the
 * job has no request. */
void sizing_play(const JobLog *log, Sized sized, const SizingRule *rule, double risk,
                 double *given);

/* Over the jobs whose use and whose given size are known. */
typedef struct {
    double jobs;
    double failures;        /* the share of jobs that needed more than they were given */
    double failures_by_use; /* the same, weighted by byte-seconds or core-seconds used */
    /* The rest is over those with a request. For memory, waste is what was held and not used, as a
     * share of the waste of the requests, and saving is the share of all that those held. For
     * limits, saving is the share of the requested core-seconds. */
    double waste;
    double saving;
    double efficiency; /* what was used, as a share of what was held or asked for */
    Overloads runs;    /* of failures within a kind */
    Pairs pairs;
} SizingScore;

/* The log must be in order of submission. risk may be NAN. */
SizingScore sizing_score(const JobLog *log, Sized sized, const double *given, double risk);
