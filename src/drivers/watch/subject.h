#pragma once

/* One followed process, from the first look to its end. */

#include "drivers/watch/state.h"

/* NULL if it has gone, or too many are followed. is_exec says that it was another program before
 * this interval. */
Subject *subject_adopt(Watch *watch, const Counted *counted, bool is_exec);
void subject_destroy(void *data);

/* What the followed processes below one took in an interval. */
typedef struct {
    double gain;
    double demand;
    int worker; /* the busiest */
    double worker_demand;
} Below;

void subject_sample(Subject *subject, const Counted *counted, Below below, bool is_periodic);
/* How much the latest interval counts in its moving averages. */
double subject_news_share(const Subject *subject, double seconds);

bool subject_has_execed(const Subject *subject, const Process *now);
/* For one that a scan no longer finds: whether it is only hidden. */
bool subject_lives_on(const Subject *subject);
/* Learns from it and drops it. tree_time is NAN unless it is known, and else it is taken to have
 * gone on as before until ended_at. */
void subject_end(Subject *subject, double tree_time, double ended_at);

bool subject_is_stopped(const Subject *subject);
bool subject_is_busy(const Subject *subject);
