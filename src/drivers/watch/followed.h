#pragma once

/* One followed process, from the first look to its end. */

#include "drivers/watch/state.h"

/* NULL if it has gone, or too many are followed. is_exec says that it was another program before
 * this interval. */
FollowedProcess *followed_new(Watch *watch, const Counted *counted, bool is_exec);
void followed_destroy(void *data);

/* What the followed processes below one took in an interval. */
typedef struct {
    double gain;
    double demand;
    int worker; /* the busiest */
    double worker_demand;
} DescendantUse;

void followed_sample(FollowedProcess *followed, const Counted *counted, DescendantUse below,
                     bool is_periodic);
/* How much the latest interval counts in its moving averages. */
double followed_latest_weight(const FollowedProcess *followed, double seconds);

bool followed_has_execed(const FollowedProcess *followed, const Process *now);
/* For one that a scan no longer finds: whether it is only hidden. */
bool followed_is_alive(const FollowedProcess *followed);
/* Learns from it, unless it is known to have been killed, and drops it. tree_time is NAN unless it
 * is known, and else it is taken to have gone on as before until ended_at. */
void followed_end(FollowedProcess *followed, double tree_time, double ended_at);

bool followed_is_stopped(const FollowedProcess *followed);
bool followed_is_busy(const FollowedProcess *followed);
