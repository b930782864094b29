#include <stdio.h>

#include "apps/cli/client.h"
#include "apps/cli/commands.h"
#include "apps/cli/options.h"
#include "base/units.h"
#include "io/formats/settings.h"
#include "io/report/json.h"

int command_watch(char **argv, GError **error)
{
    gboolean off = false, as_json = false;
    g_autofree char *interval = NULL, *min_cpu = NULL, *min_use = NULL;
    const GOptionEntry entries[] = {
        OPTION_FLAG("off", 0, &off, "stop watching, and keep what was learned"),
        OPTION_VALUE("interval", &interval, "SECONDS", "between scans (30)"),
        OPTION_VALUE("min-cpu", &min_cpu, "SECONDS", "CPU time from which a process counts (10)"),
        OPTION_VALUE("min-use", &min_use, "SHARE", "share of a core from which it is busy (10%)"),
        OPTION_JSON(&as_json),
        {0},
    };
    const Usage usage = {
        "watch [OPTION...]",
        "Have the daemon learn from every process that you can see, so that `brim eta`\n"
        "and the queue know when they end. It returns at once, and lasts until --off.",
        {entries},
        false};
    bool is_parsed = options_parse_none(&usage, argv, error);
    g_autoptr(Settings) settings = is_parsed ? settings_load(error) : NULL;
    if (!settings)
        return 0;
    WatchRules rules = settings->watch;
    rules.watching = !off;
    if (!options_value("interval", interval, units_parse_duration, &rules.interval, error) ||
        !options_value("min-cpu", min_cpu, units_parse_duration, &rules.min_cpu, error) ||
        !options_value("min-use", min_use, units_parse_share, &rules.min_use, error))
        return 2;
    g_autoptr(Client) client = client_new(error);
    if (!client)
        return 1;
    Message *request = client_request("watch", &(Request){0});
    message_add(request, watch_rules_fields, &rules);
    g_autoptr(Message) reply = client_ask(client, request, error);
    if (!reply)
        return 1;
    if (as_json)
        json_print(json_of_fields(watch_rules_fields, &rules));
    else if (off)
        puts("Not watching. `brim gc --forget` erases what was learned.");
    else
        printf("Watching every %s, and learning from processes that use %s of CPU time or more.\n",
               units_duration(rules.interval).text, units_duration(rules.min_cpu).text);
    return 0;
}
