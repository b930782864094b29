#pragma once

/* The routes about how long jobs take. Each gives its answer, or NULL with error. */

#include "drivers/api/body.h"
#include "drivers/learn/casebook.h"

#define RUN_TIMES_MOST_REPORTED 10000

json_t *run_times_ask(Casebook *book, json_t *body, GError **error);
json_t *run_times_report(Casebook *book, json_t *body, GError **error);
