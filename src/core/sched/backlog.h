#pragma once

/* The jobs that wait for a pool of like processors, in order of priority. It finds the next that
 * the backfiller lets start, at a cost that hardly grows with their number. */

#include <glib.h>
#include <stdbool.h>

typedef struct Backlog Backlog;

typedef struct {
    size_t id;
    double rank; /* the lowest goes first, and then the lowest id */
    double cpus;
    double estimate; /* of its whole run; finite */

    /* The backlog's own. */
    GSequenceIter *in_order;
    GSequenceIter *in_width;
} BacklogJob;

/* The first job that does not fit has the reservation. Those after it are tried shortest first, or
 * else in order. */
Backlog *backlog_new(double processors, bool shortest_first);
void backlog_destroy(Backlog *backlog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Backlog, backlog_destroy)

/* A job must stay in place and unchanged while it waits or holds processors. */
void backlog_submit(Backlog *backlog, BacklogJob *job);
void backlog_withdraw(Backlog *backlog, BacklogJob *job);
/* Withdraws a job that starts now. NULL when there is none. */
BacklogJob *backlog_next(Backlog *backlog, double now);
/* The first gives a job its processors, and the second takes them back. */
void backlog_hold(Backlog *backlog, const BacklogJob *job, double expected_end);
void backlog_release(Backlog *backlog, const BacklogJob *job, double expected_end);
