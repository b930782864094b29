#pragma once

/* Advice beside the request that it would replace, as `brim advise` and the API give it. */

#include "drivers/learn/advice.h"

/* Jobs that are submitted together. It is the most that Slurm allows in an array. */
#define RECOMMENDATION_MOST_COUNT 4000001

/* Of memory, time or CPUs. Unknown numbers are NAN. */
typedef struct {
    double request;
    double value;
    double saved; /* as a share of the request; negative if it needs more */
    double typical;
    double highest;
    int64_t jobs;
    char *basis;
    bool is_kept; /* for lack of history */
} Sizing;

void sizing_set(Sizing *sizing, double value);
/* NAN if the request is kept. */
double sizing_change(const Sizing *sizing);

typedef struct {
    char *user;
    char *name;
    double risk;
    int64_t jobs;   /* of its kind in the log */
    double seconds; /* that those ran */
    Sizing memory;
    Sizing limit;
    Sizing cpus;
    bool may_count_cache;
} Recommendation;

extern const Field recommendation_fields[];

void recommendation_clear(Recommendation *recommendation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Recommendation, recommendation_clear)

/* For count such jobs that are submitted together. The log is in order of ends. */
Recommendation recommend_job(const JobLog *log, const LoggedJob *job, size_t count, double risk);

/* The shares of memory-hours, requested core-hours and held core-hours that would be saved if each
 * kind ran as much as in the log, with the advice in place of its latest request. */
typedef struct {
    double memory;
    double limit;
    double cpus;
} Savings;

/* An array of Recommendation: one for the latest job of each kind in a log that is in order of
 * ends, and the largest saving first. */
GArray *recommend_kinds(const JobLog *log, double risk, Savings *savings);
