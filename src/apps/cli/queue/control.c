/* The commands that only pass job ids on. */

#include <stdio.h>

#include "apps/cli/commands.h"
#include "apps/cli/options.h"
#include "apps/cli/pages.h"
#include "base/view.h"
#include "io/report/terminal.h"

/* The request has a number, by which a later daemon recognises a repeat. */
static Request request_for(char **ids, bool all)
{
    int64_t number = (int64_t)g_random_int_range(1, INT32_MAX) << 32 | g_random_int();
    return (Request){.ids = ids, .number = number, .all = all};
}

static void note_ending(Message *reply, char *const *ids G_GNUC_UNUSED, void *builder)
{
    for (g_auto(JobView) job = {0}; message_take(reply, job_view_fields, &job);) {
        g_autofree char *id = g_strdup_printf("%" G_GINT64_FORMAT, job.id);
        g_strv_builder_add(builder, id);
    }
}

int command_cancel(char **argv, GError **error)
{
    gboolean all = false;
    const GOptionEntry entries[] = {OPTION_FLAG("all", 'a', &all, "cancel every submitted job"),
                                    {0}};
    const Usage usage = {"cancel ID...\ncancel --all",
                         "Cancel jobs, and return once they have ended. All of a running job's\n"
                         "processes get SIGTERM, and SIGKILL 5 seconds later.",
                         {entries},
                         false};
    g_auto(GStrv) ids = options_parse_ids(&usage, argv, IDS_ANY, error);
    if (!ids)
        return 0;
    if (!*ids == !all)
        return error_set(error, ERROR_USAGE, "cancel needs either job ids or --all");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    Pages pages = {"cancel", request_for(ids, all), IDS_FALLING, NULL, note_ending, builder};
    g_auto(GStrv) ending = pages_ask(&pages, error) ? g_strv_builder_end(builder) : NULL;
    if (ending && *ending)
        pages_ask(&(Pages){.verb = "await", .request.ids = ending}, error);
    return 0;
}

static void print_retried(Message *reply, char *const *ids, void *dependants)
{
    Retried retried = {0};
    message_take(reply, retried_fields, &retried);
    *(int64_t *)dependants += retried.dependants;
    for (; *ids; ids++)
        puts(*ids);
}

int command_retry(char **argv, GError **error)
{
    const Usage usage = {.forms = "retry ID...",
                         .about =
                             "Queue ended jobs again as they were submitted, and print their ids.\n"
                             "Each keeps its id, and gets a new log. Jobs that were cancelled\n"
                             "because they run after these come back too."};
    g_auto(GStrv) ids = options_parse_ids(&usage, argv, IDS_SOME, error);
    int64_t dependants = 0;
    Pages pages = {"retry", request_for(ids, false), IDS_RISING, NULL, print_retried, &dependants};
    if (ids && pages_ask(&pages, error) && dependants)
        terminal_say("the jobs that run after %s are queued again too", ids[1] ? "them" : "it");
    return 0;
}

int command_pause(char **argv, GError **error)
{
    const Usage usage = {
        .forms = "pause [ID...]",
        .about = "Stop running jobs where they are, and keep waiting ones from starting. With\n"
                 "no id, pause the whole queue, jobs to come included."};
    g_auto(GStrv) ids = options_parse_ids(&usage, argv, IDS_ANY, error);
    return ids && !pages_ask(&(Pages){.verb = "pause", .request.ids = ids}, error);
}

int command_resume(char **argv, GError **error)
{
    gboolean here = false;
    const GOptionEntry entries[] = {
        OPTION_FLAG("here", 0, &here, "give waiting jobs this shell's groups, limits and cgroup"),
        {0}};
    const Usage usage = {
        "resume [ID...]\nresume --here [ID...]",
        "Let paused jobs go on. With no id, resume the whole queue and every job.\n"
        "With --here and no id, move the jobs that wait for groups or limits that no\n"
        "running brim process has, as after a reboot.",
        {entries},
        false};
    g_auto(GStrv) ids = options_parse_ids(&usage, argv, IDS_ANY, error);
    return ids && !pages_ask(&(Pages){.verb = here ? "move" : "resume", .request.ids = ids}, error);
}
