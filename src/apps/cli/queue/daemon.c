/* The commands that ask about the daemon itself, and stop it. */

#include <math.h>

#include "apps/cli/client.h"
#include "apps/cli/commands.h"
#include "apps/cli/options.h"
#include "base/units.h"
#include "base/view.h"
#include "io/report/json.h"
#include "io/report/table.h"

int command_stop(char **argv, GError **error)
{
    const Usage usage = {
        .forms = "stop",
        .about = "Stop the daemon. Running jobs go on, and queued ones wait until the next\n"
                 "brim command starts a daemon, which takes them all over."};
    bool is_parsed = options_parse_none(&usage, argv, error);
    g_autoptr(Client) client = is_parsed ? client_new(error) : NULL;
    return client && !client_stop_daemon(client, error);
}

static void print_status(const StatusView *status)
{
    table_fact("Daemon", "pid %" G_GINT64_FORMAT ", brim %s", status->pid, status->version);
    table_fact("Home", "%s", status->home);
    g_autofree char *stopped =
        status->paused_jobs ? g_strdup_printf(", %" G_GINT64_FORMAT " paused", status->paused_jobs)
                            : g_strdup("");
    table_fact("Queue", "%" G_GINT64_FORMAT " running%s, %" G_GINT64_FORMAT " queued%s",
               status->running - status->paused_jobs, stopped, status->queued,
               status->draining ? "; draining"
               : status->paused ? "; paused"
                                : "");
    table_fact("Ended",
               "%" G_GINT64_FORMAT " done, %" G_GINT64_FORMAT " failed, %" G_GINT64_FORMAT
               " cancelled, %" G_GINT64_FORMAT " lost",
               status->done, status->failed, status->cancelled, status->lost);
    if (isnan(status->others))
        table_fact("Cores", "%s", units_cores(status->cores).text);
    else
        table_fact("Cores", "%s, of which jobs demand %s and other work %s",
                   units_cores(status->cores).text, units_cores(status->demand).text,
                   units_cores(status->others).text);
    if (status->steps)
        table_fact("Overload", "in %s of %s step%s, at a stated risk of %s",
                   units_share((double)status->overloaded_steps / (double)status->steps).text,
                   units_count((double)status->steps).text, status->steps == 1 ? "" : "s",
                   units_share(status->risk).text);
    table_fact("Memory", "%s available", units_size(status->memory_available).text);
    table_fact("Learned", "from %" G_GINT64_FORMAT " run%s; measuring by %s", status->learned_runs,
               status->learned_runs == 1 ? "" : "s", status->measured_by);
    if (status->watching)
        table_fact("Watching", "all processes, until `brim watch --off`");
    if (status->model)
        table_fact("Model", "%s", status->model);
    if (status->trouble)
        table_fact("Trouble", "no job can start: %s", status->trouble);
    for (char **warning = status->warnings; warning && *warning; warning++)
        table_fact("Warning", "%s", *warning);
}

int command_status(char **argv, GError **error)
{
    gboolean as_json = false;
    const GOptionEntry entries[] = {OPTION_JSON(&as_json), {0}};
    const Usage usage = {"status [OPTION...]",
                         "Show the daemon, its jobs and the machine's load.",
                         {entries},
                         false};
    bool is_parsed = options_parse_none(&usage, argv, error);
    g_autoptr(Message) reply = is_parsed ? client_ask_once("status", &(Request){0}, error) : NULL;
    g_auto(StatusView) status = {0};
    if (!reply || !message_take(reply, status_view_fields, &status))
        return 0;
    if (as_json)
        json_print(json_of_fields(status_view_fields, &status));
    else
        print_status(&status);
    return 0;
}
