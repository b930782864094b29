#include <math.h>

#include "apps/cli/client.h"
#include "apps/cli/commands.h"
#include "apps/cli/options.h"
#include "base/units.h"
#include "base/view.h"
#include "io/host/clock.h"
#include "io/report/json.h"
#include "io/report/table.h"
#include "io/report/terminal.h"

#define MOST_COMMAND_CHARACTERS 500

static char *time_cell(double known, double predicted, bool has_ended, double now)
{
    if (!isnan(known))
        return terminal_time(known, now);
    if (isnan(predicted))
        return g_strdup(has_ended ? "-" : "?");
    g_autofree char *time = terminal_time(predicted, now);
    return g_strconcat("~", time, NULL);
}

static void add_row(Table *table, const JobView *job, double now)
{
    bool has_ended = !isnan(job->ended);
    g_autofree char *id = g_strdup_printf("%" G_GINT64_FORMAT, job->id);
    g_autofree char *state = job->exit > 0 && g_str_equal(job->state, "failed")
                                 ? g_strdup_printf("failed (%.0f)", job->exit)
                                 : g_strdup(job->state);
    g_autofree char *start = time_cell(job->started, job->predicted_start, has_ended, now);
    g_autofree char *end = time_cell(job->ended, job->predicted_end, has_ended, now);
    g_autofree char *named = job->name ? g_strdup_printf("[%s] %s", job->name, job->command) : NULL;
    g_autofree char *command = terminal_safe(named ? named : job->command, MOST_COMMAND_CHARACTERS);
    table_add(table,
              (const char *[]){id, state, start, end,
                               isnan(job->seconds) ? "-" : units_duration(job->seconds).text,
                               isnan(job->cores) ? "-" : units_cores(job->cores).text, command});
}

/* Prints each page as it comes: as JSON, or through the table. Returns how many jobs there were. */
static size_t list(Client *client, bool all, Table *table, GError **error)
{
    g_auto(JobView) job = {0};
    double now = clock_unix();
    size_t count = 0;
    for (int64_t after = -1; job.id > after;) {
        after = job.id;
        Message *request = client_request("list", &(Request){.number = after, .all = all});
        g_autoptr(Message) page = client_ask(client, request, error);
        for (; page && message_take(page, job_view_fields, &job); count++) {
            if (table)
                add_row(table, &job, now);
            else
                json_print_item(json_of_fields(job_view_fields, &job), count);
        }
        if (table && job.id > after)
            table_print(table);
        if (fflush(stdout))
            break;
    }
    return count;
}

int command_ls(char **argv, GError **error)
{
    gboolean all = false, as_json = false;
    const GOptionEntry entries[] = {
        OPTION_FLAG("all", 'a', &all, "list ended jobs too"), OPTION_JSON(&as_json), {0}};
    const Usage usage = {
        "ls [OPTION...]",
        "List the jobs that have not ended. A time after ~ is a prediction, and ?\n"
        "means that brim has seen no like job to go by.",
        {entries},
        false};
    g_auto(GStrv) none = options_parse_ids(&usage, argv, IDS_NONE, error);
    g_autoptr(Client) client = none ? client_new(error) : NULL;
    if (!client)
        return 0;
    const char *const headings[] = {">ID",   "STATE",  "START",   "END",
                                    ">TIME", ">CORES", "COMMAND", NULL};
    g_autoptr(Table) table = as_json ? NULL : table_new(headings);
    size_t count = list(client, all, table, error);
    if (*error)
        return 1;
    if (as_json)
        json_print_end(count);
    else if (!count)
        terminal_say("%s", all ? "there are no jobs"
                               : "no job is waiting or running; `brim ls --all` lists ended ones");
    return 0;
}
