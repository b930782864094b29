#pragma once

/* The time limit to advise, from a run-time distribution. */

#include "core/runtime/duration.h"

/* Seconds that the job passes with at most this probability. burst counts the like jobs that wait
 * or run with it, itself included. */
double limit_at_risk(const Duration *duration, size_t burst, double risk);
/* Seconds that leave room for a slow start of a job that runs for so many. */
double limit_with_slack(double seconds);
/* Up to a time that people would write: whole minutes, then 5, 15 and 60 of them. */
double limit_round(double seconds);
