#pragma once

/* Tells a predictor of a log's submissions, starts and ends, in order of time. */

#include "core/runtime/predictor.h"

/* Puts the jobs in order of submission. Those of one moment keep their order. */
void timeline_sort(JobLog *log);

/* The log must be sorted. ranges, unless NULL, gets what was predicted for each job. */
void timeline_play(const JobLog *log, const Predictor *predictor, const PredictorSetup *setup,
                   Range *ranges);

/* Hears of each job by its place in the log. */
typedef struct {
    void (*submit)(void *data, size_t place);
    void (*end)(void *data, size_t place);
    void *data;
} Follower;

/* The log may be in any order. An end comes before a submission of the same moment. */
void timeline_follow(const JobLog *log, const Follower *follower);
