#pragma once

/* The jobs of a log that wait for a pool of like processors. It finds the next that the backfiller
 * lets start, at a cost that does not grow with their number. */

#include <stdbool.h>
#include <stddef.h>

typedef struct Backlog Backlog;

typedef struct {
    size_t id; /* rises with arrival */
    double cpus;
    double estimate; /* of its whole run */
} BacklogJob;

/* Later jobs are tried shortest first, or else in order of arrival. */
Backlog *backlog_new(double processors, bool shortest_first);
void backlog_destroy(Backlog *backlog);

void backlog_submit(Backlog *backlog, BacklogJob job);
/* Sets job to one that starts now. False when there is none. */
bool backlog_next(Backlog *backlog, double now, BacklogJob *job);
/* The first gives a job its processors, and it must then stay in place. The second takes them back.
 */
void backlog_hold(Backlog *backlog, const BacklogJob *job, double end);
void backlog_release(Backlog *backlog, const BacklogJob *job, double expected_end);
