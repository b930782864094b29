#include <stdio.h>

#include "apps/cli/commands.h"
#include "apps/cli/options.h"
#include "apps/cli/pages.h"
#include "apps/cli/queue/job_names.h"
#include "base/units.h"
#include "base/view.h"
#include "io/formats/settings.h"
#include "io/report/json.h"

static void add_portion(Message *reply, char *const *ids G_GNUC_UNUSED, void *data)
{
    Removed *total = data, portion = {0};
    message_take(reply, removed_fields, &portion);
    total->jobs += portion.jobs;
    total->logs += portion.logs;
    total->trimmed_logs += portion.trimmed_logs;
    total->log_bytes += portion.log_bytes;
    total->learned_runs += portion.learned_runs;
}

static bool collect(char **ids, const Retention *retention, Removed *total, GError **error)
{
    g_autoptr(Message) extra = message_new("");
    message_add(extra, retention_fields, retention);
    return pages_ask(&(Pages){"collect", {.ids = ids}, IDS_AS_GIVEN, extra, add_portion, total},
                     error);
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
    g_auto(GStrv) words = options_parse(&usage, argv, error);
    g_auto(GStrv) ids =
        words ? job_names_resolve_some(words, NULL, (Selection){.states = STATES_ALL}, error)
              : NULL;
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
    if (!as_json && removed.trimmed_logs)
        printf("Kept only the start and end of %" G_GINT64_FORMAT " log%s.\n", removed.trimmed_logs,
               removed.trimmed_logs == 1 ? "" : "s");
    return 0;
}
