#pragma once

/* Answers "how long would this job take?" from the stores. */

#include "core/published/predictors.h"
#include "core/published/yu.h"
#include "drivers/learn/job_store.h"

/* Queues that one question may name. It is a judgement: more than a site has. */
#define QUERY_MOST_REPLICAS 64

typedef struct {
    LoggedJob job;         /* its user is NULL if none was named */
    char *const *replicas; /* the queues that could run it; NULL for the machine as one */
    const Predictor *predictor;
    unsigned strategies;
    double elapsed;
} RunTimeQuery;

/* An earlier job that a result rests on. */
typedef struct {
    LoggedJob job; /* a local command has a NULL id and user */
    double ended;
    double suggests; /* its time, scaled to the job in question; NAN, as is the weight, unless */
    double weight;   /* the predictor is brim */
} EarlierJob;

/* Its jobs' text lasts until the JobStore is used again. */
typedef struct {
    Range range;      /* NAN if nothing is known */
    double remaining; /* NAN unless some time has elapsed */
    char *basis;
    EarlierJob jobs[CANDIDATE_FINISHED_JOBS]; /* the highest weight first */
    size_t count;
    JobLog *log; /* may hold the jobs' text instead */
    CpsResult cps;
} RunTimeResult;

bool query_job(JobStore *jobs, const RunTimeQuery *query, RunTimeResult *result, GError **error);
/* Of the query, only the limit and the time elapsed count. */
bool query_command(const Home *home, const Signature *signature, const RunTimeQuery *query,
                   RunTimeResult *result, GError **error);
void run_time_result_clear(RunTimeResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunTimeResult, run_time_result_clear)
