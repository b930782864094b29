#pragma once

/* What brim has recorded of its own jobs, as samples of a trace or as a log. */

#include "base/collector.h"
#include "base/logged.h"
#include "io/host/home.h"

/* An array of Run, with at least one. */
GArray *recorded_runs(const Home *home, GError **error);
/* The ended jobs that the queue still keeps, with the requests that they stated. */
JobLog *recorded_jobs(const Home *home, GError **error);
/* The step that the queue would take for the median run, or longer where that keeps the samples
 * few enough. */
double recorded_step(const GArray *runs);
double recorded_count(const GArray *runs, double step);
/* A sample's first series is its job's peak memory. */
void recorded_samples(const GArray *runs, double step,
                      void (*take)(void *data, const UsageSample *sample), void *data);
