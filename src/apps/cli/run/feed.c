#include "apps/cli/run/feed.h"

#include "apps/cli/job_options.h"

/* The most jobs that one step skips. A judgement: signals and the daemon's messages wait
 * meanwhile. */
#define MOST_SKIPPED 20000

void run_feed_clear(RunFeed *feed)
{
    message_destroy(feed->latest);
    g_clear_error(&feed->bad_input);
}

static bool is_due(const RunFeed *feed)
{
    return !feed->is_closed && (!feed->has_begun || feed->is_answered);
}

int run_feed_descriptor(const RunFeed *feed)
{
    return is_due(feed) ? job_list_descriptor(feed->list) : -1;
}

/* Returns how many it added. Sets is_full unless it took all that has come. */
static size_t fill(RunFeed *feed, Message *jobs, bool *is_full)
{
    size_t added = 0, skipped = 0;
    while (!(*is_full = added == PAGE_JOBS || skipped == MOST_SKIPPED ||
                        message_frame(jobs)->len >= PAGE_BYTES)) {
        g_auto(GStrv) argv = job_list_next(feed->list, &feed->bad_input);
        if (!argv)
            break;
        int64_t number = (int64_t)job_list_taken(feed->list);
        Earlier earlier = resume_take(feed->resume, argv);
        if (earlier.is_done)
            run_output_skip(feed->output, number, earlier);
        else
            job_options_add_job(jobs, feed->batch->directory,
                                (Job){.number = number, .argv = argv});
        *(earlier.is_done ? &skipped : &added) += 1;
    }
    feed->skipped += skipped;
    return added;
}

static void send_page(RunFeed *feed, const Message *jobs)
{
    feed->pages += feed->has_begun;
    Request request = {
        .cursor = feed->pages, .more = !feed->is_closed, .progress = run_feed_wants_views(feed)};
    Message *page = feed->has_begun ? client_request("extend", &request)
                                    : job_options_request(feed->batch, request);
    message_append(page, jobs);
    if (feed->has_begun) {
        message_destroy(feed->latest);
        client_tell(feed->client, feed->latest = page);
    } else {
        client_stand(feed->client, page, true);
    }
    feed->has_begun = true;
    feed->is_answered = false;
}

bool run_feed_step(RunFeed *feed)
{
    if (!is_due(feed))
        return false;
    g_autoptr(Message) jobs = message_new("");
    bool is_full;
    size_t added = fill(feed, jobs, &is_full);
    feed->is_closed = feed->bad_input || (!job_list_may_grow(feed->list) &&
                                          job_list_taken(feed->list) == job_list_count(feed->list));
    if (feed->bad_input && feed->has_begun) {
        message_destroy(feed->latest);
        feed->latest = client_request("order", &(Request){.number = RUN_HALT});
        client_tell(feed->client, feed->latest);
    } else if (!feed->bad_input && (added || (feed->has_begun && feed->is_closed))) {
        send_page(feed, jobs);
    }
    return is_full && is_due(feed);
}

void run_feed_confirm(RunFeed *feed)
{
    if (feed->latest) {
        feed->is_answered = false;
        client_tell(feed->client, feed->latest);
        return;
    }
    /* A later daemon must hear whether more is to come, even if the first page was all. */
    feed->latest = client_request("extend", &(Request){.more = !feed->is_closed});
    feed->is_answered = true;
}

void run_feed_take_answer(RunFeed *feed, Message *answer)
{
    /* A page that was sent twice is answered twice. */
    Page page = {0};
    feed->is_answered |= message_take(answer, page_fields, &page) && page.cursor == feed->pages;
}
