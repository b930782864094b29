#include "apps/cli/queue/group.h"

#include "apps/cli/client.h"
#include "apps/cli/commands.h"
#include "apps/cli/options.h"
#include "base/units.h"
#include "io/report/json.h"
#include "io/report/table.h"
#include "io/report/terminal.h"

/* The reply has all groups. change may be NULL. */
static Message *ask(const NamedGroup *change, GError **error)
{
    if (change && !options_check_group(change->name, error))
        return NULL;
    g_autoptr(Client) client = client_new(error);
    if (!client)
        return NULL;
    Message *request = client_request("groups", &(Request){0});
    if (change)
        message_add(request, named_group_fields, change);
    return client_ask(client, request, error);
}

bool group_change(const NamedGroup *change, GError **error)
{
    g_autoptr(Message) reply = ask(change, error);
    return reply != NULL;
}

static void print_groups(Message *reply, const char *only, bool as_json)
{
    static const char *const flows[] = {"open", "draining", "paused"};
    g_autoptr(Table) table = table_new((const char *[]){">LIMIT", "STATE", "GROUP", NULL});
    NamedGroup group = {0};
    size_t count = 0;
    while (message_take(reply, named_group_fields, &group)) {
        const char *flow = flows[CLAMP(group.flow, FLOW_OPEN, FLOW_PAUSED)];
        if (only && g_strcmp0(only, group.name))
            continue;
        if (as_json)
            json_print_item(json_pack("{sososs}", "name", json_of_text(group.name), "max_jobs",
                                      group.limit ? json_integer(group.limit) : json_null(),
                                      "state", flow),
                            count);
        table_add(table, (const char *[]){group.limit ? units_count((double)group.limit).text : "-",
                                          flow, group.name});
        count++;
    }
    fields_clear(named_group_fields, &group);
    if (as_json)
        json_print_end(count);
    else if (count)
        table_print(table);
    else
        terminal_say("%s limit or pause; `brim group NAME --max-jobs N` sets a limit",
                     only ? "that group has no" : "no group has a");
}

int command_group(char **argv, GError **error)
{
    g_autofree char *limit = NULL;
    gboolean as_json = false;
    const GOptionEntry entries[] = {
        OPTION_LETTER_VALUE("max-jobs", 'j', &limit, "N",
                            "most jobs of the group at once; 0 for any number"),
        OPTION_JSON(&as_json),
        {0}};
    const Usage usage = {
        "group [OPTION...] [NAME]",
        "List the groups that have a limit or are paused, or set a group's limit.\n"
        "Jobs join a group with --group, which pause, resume and drain take too.",
        {entries},
        false};
    g_auto(GStrv) words = options_parse(&usage, argv, error);
    if (!words)
        return 0;
    if (g_strv_length(words) > 1 || (limit && !*words))
        return error_set(error, ERROR_USAGE, "name one group, as in: brim group NAME --max-jobs 2");
    NamedGroup change = {*words, -1, -1};
    if (limit && !units_parse_count(limit, 0, INT32_MAX, &change.limit, error)) {
        g_prefix_error(error, "--max-jobs: ");
        return 2;
    }
    g_autoptr(Message) reply = ask(limit ? &change : NULL, error);
    if (reply && (!limit || as_json))
        print_groups(reply, *words, as_json);
    return 0;
}
