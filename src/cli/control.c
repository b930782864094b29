/* The commands that only pass job ids on. */

#include <stdio.h>

#include "cli/client.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "model/view.h"

/* The number lets the next daemon see that it is the same request. */
static Message *ask(const char *verb, char **ids, bool all, GError **error)
{
    int64_t number = (int64_t)g_random_int_range(1, INT32_MAX) << 32 | g_random_int();
    return client_ask_once(verb, &(Request){.ids = ids, .number = number, .all = all}, error);
}

static void await_jobs(Message *jobs, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (g_auto(JobView) job = {0}; message_take(jobs, job_view_fields, &job);) {
        g_autofree char *id = g_strdup_printf("%" G_GINT64_FORMAT, job.id);
        g_strv_builder_add(builder, id);
    }
    g_auto(GStrv) ids = g_strv_builder_end(builder);
    if (*ids)
        message_destroy(client_ask_once("await", &(Request){.ids = ids}, error));
}

/* Returns the ids if the daemon agreed. */
static char **pass_on(char **argv, const char *form, const char *about, IdCount count,
                      GError **error)
{
    g_auto(GStrv) ids =
        options_parse_ids(&(Usage){.forms = form, .about = about}, argv, count, error);
    g_autoptr(Message) reply = ids ? ask(argv[0], ids, false, error) : NULL;
    return reply ? g_steal_pointer(&ids) : NULL;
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
    g_autoptr(Message) ending = ask("cancel", ids, all, error);
    if (ending)
        await_jobs(ending, error);
    return 0;
}

int command_retry(char **argv, GError **error)
{
    g_auto(GStrv) ids =
        pass_on(argv, "retry ID...",
                "Queue ended jobs again as they were submitted, and print their ids.\n"
                "Each keeps its id, and gets a new log.",
                IDS_SOME, error);
    for (char **id = ids; id && *id; id++)
        puts(*id);
    return 0;
}

int command_pause(char **argv, GError **error)
{
    g_strfreev(
        pass_on(argv, "pause [ID...]",
                "Stop running jobs where they are, and keep waiting ones from starting. With\n"
                "no id, pause the whole queue, jobs to come included.",
                IDS_ANY, error));
    return 0;
}

int command_resume(char **argv, GError **error)
{
    g_strfreev(pass_on(argv, "resume [ID...]",
                       "Let paused jobs go on. With no id, resume the whole queue and every job.",
                       IDS_ANY, error));
    return 0;
}
