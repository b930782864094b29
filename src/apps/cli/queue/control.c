/* The commands that cancel, retry, pause and resume. */

#include <stdio.h>

#include "apps/cli/commands.h"
#include "apps/cli/options.h"
#include "apps/cli/pages.h"
#include "apps/cli/queue/group.h"
#include "apps/cli/queue/job_names.h"
#include "base/view.h"
#include "io/report/terminal.h"

/* How often `drain` looks. A judgement: cheap, and no visible delay. */
#define DRAIN_MICROSECONDS 250000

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
    g_auto(JobFilter) filter = {0};
    const GOptionEntry entries[] = {OPTION_FLAG("all", 'a', &all, "cancel every submitted job"),
                                    JOB_FILTER_OPTIONS(&filter),
                                    {0}};
    const Usage usage = {
        "cancel ID...\ncancel --state|--name|--group VALUE [BATCH...]\ncancel --all",
        "Cancel jobs, and return once they have ended. All of a running job's\n"
        "processes get SIGTERM, and SIGKILL 5 seconds later.",
        {entries},
        false};
    g_auto(GStrv) words = options_parse(&usage, argv, error);
    if (words && (*words || job_filter_is_set(&filter)) == !!all)
        return error_set(error, ERROR_USAGE,
                         "cancel needs either job ids or --all; or --state, --name or --group");
    g_auto(GStrv) ids = words ? job_names_resolve_some(
                                    words, &filter, (Selection){.states = STATES_UNFINISHED}, error)
                              : NULL;
    if (!ids)
        return 0;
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
    g_auto(JobFilter) filter = {0};
    const GOptionEntry entries[] = {JOB_FILTER_OPTIONS(&filter), {0}};
    const Usage usage = {"retry ID...\nretry --state|--name|--group VALUE [BATCH...]",
                         "Queue ended jobs again as they were submitted, and print their ids.\n"
                         "Each keeps its id, and gets a new log. Jobs that were cancelled\n"
                         "because they run after these come back too. A batch, a name or a\n"
                         "group stands for those of its jobs that did not succeed.",
                         {entries},
                         false};
    g_auto(GStrv) words = options_parse(&usage, argv, error);
    if (words && !*words && !job_filter_is_set(&filter))
        return error_set(error, ERROR_USAGE, "retry needs job ids; `brim ls --all` lists them");
    Selection scope = {.states = STATES_ENDED & ~STATE_BIT(JOB_DONE),
                       .only_submitted = words && !*words};
    g_auto(GStrv) ids = words ? job_names_resolve_some(words, &filter, scope, error) : NULL;
    int64_t dependants = 0;
    Pages pages = {"retry", request_for(ids, false), IDS_RISING, NULL, print_retried, &dependants};
    if (ids && pages_ask(&pages, error) && dependants)
        terminal_say("the jobs that run after %s are queued again too", ids[1] ? "them" : "it");
    return 0;
}

/* Sends the verb for the jobs named, or gives the group that flow. */
static bool steer(const char *verb, char **words, const char *group, GroupFlow flow, GError **error)
{
    if (group && *words)
        return error_set(error, ERROR_USAGE, "give either job ids or --group");
    if (group)
        return group_change(&(NamedGroup){(char *)group, -1, flow}, error);
    JobStates states = g_str_equal(verb, "move") ? STATE_BIT(JOB_QUEUED) : STATES_UNFINISHED;
    g_auto(GStrv) ids = job_names_resolve_some(words, NULL, (Selection){.states = states}, error);
    return !ids || pages_ask(&(Pages){.verb = verb, .request.ids = ids}, error);
}

int command_pause(char **argv, GError **error)
{
    g_autofree char *group = NULL;
    const GOptionEntry entries[] = {
        OPTION_VALUE("group", &group, "NAME", "pause this group, jobs to come included"), {0}};
    const Usage usage = {
        "pause [ID...]\npause --group NAME",
        "Stop running jobs where they are, and keep waiting ones from starting. With\n"
        "no id, pause the whole queue, jobs to come included.",
        {entries},
        false};
    g_auto(GStrv) words = options_parse(&usage, argv, error);
    return words && !steer("pause", words, group, FLOW_PAUSED, error);
}

int command_resume(char **argv, GError **error)
{
    gboolean here = false;
    g_autofree char *group = NULL;
    const GOptionEntry entries[] = {
        OPTION_FLAG("here", 0, &here, "give waiting jobs this shell's groups, limits and cgroup"),
        OPTION_VALUE("group", &group, "NAME", "end the pause or drain of this group"),
        {0}};
    const Usage usage = {
        "resume [ID...]\nresume --group NAME\nresume --here [ID...]",
        "Let paused jobs go on. With no id, resume the whole queue and every job, but\n"
        "not the groups that are paused by name.\n"
        "With --here and no id, move the jobs that wait for groups or limits that no\n"
        "running brim process has, as after a reboot.",
        {entries},
        false};
    g_auto(GStrv) words = options_parse(&usage, argv, error);
    if (words && here && group)
        return error_set(error, ERROR_USAGE, "give either --here or --group");
    return words && !steer(here ? "move" : "resume", words, group, FLOW_OPEN, error);
}

/* A job that drains the queue must not wait for itself. */
static guint count_running(const JobFilter *filter, GError **error)
{
    g_auto(GStrv) ids = job_names_resolve((char *[]){NULL}, filter, (Selection){0}, error);
    const char *own = g_getenv("BRIM_JOB_ID");
    return ids ? g_strv_length(ids) - (own && g_strv_contains((const char *const *)ids, own)) : 0;
}

int command_drain(char **argv, GError **error)
{
    g_auto(JobFilter) filter = {.state = g_strdup("running")};
    const GOptionEntry entries[] = {
        OPTION_VALUE("group", &filter.group, "NAME", "drain only this group"), {0}};
    const Usage usage = {
        "drain [OPTION...]",
        "Start no more jobs, and return once the running ones have ended. The others\n"
        "wait, also over a reboot, until `brim resume`.",
        {entries},
        false};
    if (!options_parse_none(&usage, argv, error))
        return 0;
    g_autoptr(Message) reply = filter.group ? NULL : client_ask_once("drain", &(Request){0}, error);
    if (filter.group ? !group_change(&(NamedGroup){filter.group, -1, FLOW_DRAINING}, error)
                     : !reply)
        return 1;
    /* A job that goes back to wait for another try never ends, so this cannot wait for ends. */
    for (bool has_told = false;; g_usleep(DRAIN_MICROSECONDS)) {
        guint running = count_running(&filter, error);
        if (!running)
            return 0;
        if (!has_told)
            terminal_say("waiting for %u running job%s", running, running == 1 ? "" : "s");
        has_told = true;
    }
}
