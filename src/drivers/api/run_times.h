#pragma once

/* The routes about how long jobs take. Each gives its answer, or NULL with error. */

#include "drivers/api/body.h"
#include "drivers/learn/job_store.h"

/* Ended jobs in one request. So many take about a second to store and learn from. */
#define RUN_TIMES_MOST_REPORTED 10000

json_t *run_times_predict(JobStore *job_store, json_t *body, GError **error);
json_t *run_times_report(JobStore *job_store, json_t *body, GError **error);
