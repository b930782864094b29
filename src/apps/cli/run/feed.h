#pragma once

/* Hands a run's jobs to the daemon, a page at a time and as they come. Its first page makes the
 * run. The next is read only when the daemon has the one before. */

#include "apps/cli/run/output.h"
#include "apps/cli/run/resume.h"
#include "io/formats/job_list.h"

typedef struct {
    Client *client;
    const Batch *batch;
    JobList *list;
    Resume *resume; /* NULL for none */
    RunOutput *output;
    bool wants_progress;

    size_t skipped;
    int64_t pages;     /* sent after the first */
    bool has_begun;    /* the first page has gone */
    bool is_answered;  /* the daemon has the latest */
    bool is_closed;    /* nothing more will be read */
    Message *latest;   /* the latest page after the first, which is sent again to a new daemon */
    GError *bad_input; /* it ended the input */
} RunFeed;

void run_feed_clear(RunFeed *feed);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunFeed, run_feed_clear)

/* Sends the next page, if one is due. True if it has more to do at once. */
bool run_feed_step(RunFeed *feed);
/* The pipe that it waits for, or -1. */
int run_feed_descriptor(const RunFeed *feed);
/* Says that a daemon has the run: the one that got the first page, or a later one. */
void run_feed_confirm(RunFeed *feed);
/* Takes the answer to a page. */
void run_feed_take_answer(RunFeed *feed, Message *answer);

/* Slurm's refusals come with the reports of progress, and are shown also where that is not. */
static inline bool run_feed_wants_views(const RunFeed *feed)
{
    return feed->wants_progress || batch_is_on_slurm(feed->batch);
}
