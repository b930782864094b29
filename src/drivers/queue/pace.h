#pragma once

/* How fast the jobs of a lane go, for the ETAs of those that are too many to plan one by one. */

#include "core/runtime/spread.h"
#include "drivers/queue/state.h"

/* Seconds from now. Unknown if any of its jobs is. */
typedef struct {
    double jobs;
    double first_start;
    double last_start;
    double last_end;
} Pace;

/* The seconds by which a job so many places behind the last is later. */
double pace_delay(Pace pace, double jobs_behind);
/* That of a batch on Slurm, by its youngest jobs. */
Pace pace_of_broker(const Broker *broker, int lean);

/* What is known of a job's length, or else of that of its run's other jobs. */
Duration pace_duration(const Group *group, const JobTask *estimate);
/* What a job counts as among so many that wait, and what one that runs has left. */
double pace_seconds_in_sum(const Duration *duration, int lean, double waiting);
double pace_seconds_left(const Duration *duration, const JobTask *own, int lean);
