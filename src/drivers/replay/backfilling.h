#pragma once

/* Replays a log under EASY backfilling in order of priority, as Slurm schedules, with the advice
 * that brim gives it. A job ends at its limit at the latest, and never because of a prediction. */

#include "core/runtime/predictor.h"
#include "core/runtime/spread.h"
#include "drivers/replay/time_series.h"

typedef enum {
    ADVICE_NONE,
    ADVICE_HEAD_START,
    ADVICE_TIME_MIN,
    ADVICE_BOTH,
    ADVICE_SHORTEST_FIRST, /* the published order, which Slurm does not have */
    ADVICES,
} Advice;

extern const char *const advice_names[ADVICES];

/* What was said of a job's wait when it was submitted, in seconds. */
typedef struct {
    size_t job; /* its place in the log */
    Spread wait;
    double by_limits;
} WaitForecast;

typedef struct {
    const Predictor *predictor;
    PredictorSetup machine;
    Advice advice;
    double most_head_start; /* seconds */
    /* NULL, or gets a WaitForecast for an even sample of the jobs that have to wait. */
    GArray *forecasts;
} BackfillSetup;

typedef struct {
    double slowdown; /* the mean of max(1, (wait + run) / max(run, 10 s)) */
    double mean_wait;
    double max_wait;
    double utilization;
} BackfillScore;

/* The log must be sorted, and its jobs must fit the machine. starts gets each job's. */
BackfillScore backfilling_replay(const JobLog *log, const BackfillSetup *setup, double *starts);

/* All are NAN with no forecasts. */
typedef struct {
    double median_error; /* seconds, as are the next two */
    double limit_median_error;
    double median_width;
    double in_range;
    double below_low;
    double above_high;
} ForecastScore;

ForecastScore backfilling_score_forecasts(const JobLog *log, const double *starts,
                                          const GArray *forecasts);

/* The processors in use and the jobs that wait, at even steps from the first submission. Both
 * series come zeroed. Returns the seconds in a step. */
double backfilling_time_series(const JobLog *log, const double *starts, TimeSeries *busy,
                               TimeSeries *waiting);
