#include <stdio.h>

#include "cli/client.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "formats/settings.h"
#include "model/units.h"
#include "model/view.h"
#include "report/json.h"

static bool collect(char **ids, const Retention *retention, Removed *total, GError **error)
{
    g_autoptr(Client) client = client_new(error);
    for (Removed portion; client;) {
        Message *request = client_request("collect", &(Request){.ids = ids});
        message_add(request, retention_fields, retention);
        g_autoptr(Message) reply = client_ask(client, request, error);
        if (!reply || !message_take(reply, removed_fields, &portion))
            break;
        total->jobs += portion.jobs;
        total->logs += portion.logs;
        total->log_bytes += portion.log_bytes;
        total->learned_runs += portion.learned_runs;
        if (*ids || (!portion.jobs && !portion.logs))
            return true;
    }
    return false;
}

int command_gc(char **argv, GError **error)
{
    gboolean all = false, forget = false, as_json = false;
    g_autofree char *age = NULL;
    const GOptionEntry entries[] = {
        OPTION_VALUE("older-than", &age, "TIME", "remove jobs that ended longer ago (30d)"),
        OPTION_FLAG("all", 'a', &all, "remove every ended job"),
        OPTION_FLAG("forget", 0, &forget, "also erase all that was learned or imported"),
        OPTION_JSON(&as_json),
        {0},
    };
    const Usage usage = {
        "gc [OPTION...]\ngc ID...",
        "Remove ended jobs with their logs and environments: those named, or else\n"
        "those past the retention limits. The daemon does the latter every hour.",
        {entries},
        false};
    g_auto(GStrv) ids = options_parse_ids(&usage, argv, IDS_ANY, error);
    g_autoptr(Settings) settings = ids ? settings_load(error) : NULL;
    if (!settings)
        return 0;
    if ((*ids && (all || age || forget)) || (all && age))
        return error_set(error, ERROR_USAGE, "give only one of job ids, --all and --older-than");
    Retention retention = {all ? 0 : settings->keep_jobs, settings->keep_logs,
                           forget ? 0 : settings->keep_history, forget};
    if (!options_value("older-than", age, units_parse_duration, &retention.jobs, error))
        return 2;
    Removed removed = {0};
    if (!collect(ids, &retention, &removed, error))
        return 1;
    if (as_json)
        json_print(json_of_fields(removed_fields, &removed));
    else
        printf("Removed %" G_GINT64_FORMAT " job%s, %s of logs and %" G_GINT64_FORMAT
               " learned run%s.\n",
               removed.jobs, removed.jobs == 1 ? "" : "s",
               units_size((double)removed.log_bytes).text, removed.learned_runs,
               removed.learned_runs == 1 ? "" : "s");
    return 0;
}
