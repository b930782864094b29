#pragma once

/* The routes about how long jobs take, and what they should ask for. Each gives its answer, or NULL
 * with error. */

#include "drivers/api/body.h"
#include "drivers/learn/job_store.h"

/* Ended jobs in one request. So many take about a second to store and learn from. */
#define RUN_TIMES_MOST_REPORTED 10000

json_t *run_times_predict(JobStore *job_store, json_t *body, GError **error);
/* risk is for a body that states none. */
json_t *run_times_advise(JobStore *job_store, double risk, json_t *body, GError **error);
json_t *run_times_report(JobStore *job_store, json_t *body, GError **error);
