#include <math.h>
#include <unistd.h>

#include "apps/cli/commands.h"
#include "apps/cli/failure.h"
#include "apps/cli/queue/job_log.h"
#include "apps/cli/queue/job_names.h"
#include "base/units.h"
#include "io/host/clock.h"
#include "io/report/terminal.h"

/* How long a job is awaited before the bar is drawn again. A judgement: each costs the daemon an
 * ETA. */
#define DRAW_MILLISECONDS 1000

/* A failure shows in the wait as well, and is told from there. */
static void draw(int64_t batch)
{
    g_autoptr(GError) ignored = NULL;
    g_autoptr(Message) reply = client_ask_once("batch", &(Request){.number = batch}, &ignored);
    BatchView view;
    if (!reply || !message_take(reply, batch_view_fields, &view))
        return;
    int64_t ended = view.jobs - view.queued - view.running;
    double now = clock_unix();
    g_autofree char *bar = terminal_bar((double)ended / (double)view.jobs, 20);
    g_autoptr(GString) line = g_string_new(bar);
    g_string_append_printf(
        line, " %" G_GINT64_FORMAT "/%" G_GINT64_FORMAT "  %" G_GINT64_FORMAT " running  ETA ",
        ended, view.jobs, view.running);
    if (isnan(view.predicted_end_low + view.predicted_end_high))
        g_string_append(line, "not known yet");
    else
        g_string_append_printf(line, "%s to %s",
                               units_duration(fmax(0, floor(view.predicted_end_low - now))).text,
                               units_duration(fmax(1, ceil(view.predicted_end_high - now))).text);
    terminal_status(line->str);
}

/* With a batch, it draws that one's progress meanwhile. */
static bool await(Client *client, char *id, int64_t batch, JobView *job, GError **error)
{
    client_stand(client, client_request("wait", &(Request){.ids = (char *[]){id, NULL}}), true);
    g_autoptr(Message) reply = NULL;
    while (!(reply = client_receive(client, batch ? DRAW_MILLISECONDS : -1, error)) && !*error)
        if (batch)
            draw(batch);
    terminal_status(NULL);
    return reply && message_take(reply, page_fields, &(Page){0}) &&
           message_take(reply, job_view_fields, job);
}

/* The batch of the job, unless that is a run, whose output goes to its own client. */
static int64_t batch_of(char *id, GError **error)
{
    g_autoptr(Message) reply =
        client_ask_once("show", &(Request){.ids = (char *[]){id, NULL}}, error);
    g_auto(JobView) job = {0};
    if (reply && message_take(reply, job_view_fields, &job) && !isnan(job.run))
        error_set(error, ERROR_USAGE,
                  "that is a `brim run` with no --detach, which prints its own output");
    return *error ? 0 : job.batch;
}

int command_attach(char **argv, GError **error)
{
    gboolean is_quiet = false;
    const GOptionEntry entries[] = {
        OPTION_FLAG("quiet", 'q', &is_quiet, "no progress, and no summary unless a job fails"),
        {0}};
    const Usage usage = {
        "attach [OPTION...] BATCH",
        "Print the output of a batch's jobs in their order, as they end, and exit with\n"
        "1 unless all succeeded. Ctrl-C leaves the jobs running.",
        {entries},
        false};
    g_auto(GStrv) words = options_parse(&usage, argv, error);
    if (words && (g_strv_length(words) != 1 || !job_names_batch(*words)))
        return error_set(error, ERROR_USAGE,
                         "attach needs one batch, such as b2; `brim ls` lists them");
    g_auto(GStrv) ids =
        words ? job_names_resolve(words, NULL, (Selection){.states = STATES_ALL}, error) : NULL;
    int64_t batch = ids && *ids ? batch_of(*ids, error) : 0;
    g_autoptr(Client) client = batch ? client_new(error) : NULL;
    if (!client)
        return 0;
    bool draws = !is_quiet && terminal_width(STDERR_FILENO);
    guint count = 0, succeeded = 0, cancelled = 0;
    for (g_auto(JobView) job = {0};
         ids[count] && await(client, ids[count], draws ? batch : 0, &job, error); count++) {
        if (!job.output && !job_log_print(client, &job, false, error) && *error)
            return 1;
        succeeded += g_str_equal(job.state, "done");
        cancelled += g_str_equal(job.state, "cancelled");
        if (!g_str_equal(job.state, "done") && !g_str_equal(job.state, "cancelled"))
            failure_tell(&job, job.number);
    }
    if (!*error && succeeded < count)
        terminal_say("%u job%s: %u succeeded, %u failed, %u cancelled; `brim retry %s` queues the "
                     "rest again",
                     count, count == 1 ? "" : "s", succeeded, count - succeeded - cancelled,
                     cancelled, *words);
    else if (!*error && !is_quiet)
        terminal_say("%u job%s: %u succeeded", count, count == 1 ? "" : "s", succeeded);
    return succeeded < count;
}
