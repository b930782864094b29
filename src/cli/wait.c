#include "cli/client.h"
#include "cli/commands.h"
#include "cli/failure.h"
#include "cli/options.h"
#include "report/json.h"

int command_wait(char **argv, GError **error)
{
    gboolean as_json = false;
    const GOptionEntry entries[] = {OPTION_JSON(&as_json), {0}};
    const Usage usage = {
        "wait [OPTION...] [ID...]",
        "Wait for these jobs to end, and exit with 1 unless all succeeded. With no id,\n"
        "wait for all submitted jobs, and exit with 1 if one has failed or been lost\n"
        "that no earlier wait told of.",
        {entries},
        false};
    g_auto(GStrv) ids = options_parse_ids(&usage, argv, IDS_ANY, error);
    g_autoptr(Message) reply = ids ? client_ask_once("wait", &(Request){.ids = ids}, error) : NULL;
    if (!reply)
        return 0;
    g_auto(JobView) job = {0};
    size_t count = 0;
    bool any_failed = false;
    for (; message_take(reply, job_view_fields, &job); count++) {
        bool failed = !g_str_equal(job.state, "done");
        any_failed |= failed;
        if (as_json)
            json_print_item(json_of_fields(job_view_fields, &job), count);
        else if (failed || job.reason)
            failure_tell(&job, job.id);
    }
    if (as_json)
        json_print_end(count);
    return any_failed;
}
