#include "apps/cli/commands.h"
#include "apps/cli/failure.h"
#include "apps/cli/options.h"
#include "apps/cli/pages.h"
#include "apps/cli/queue/job_names.h"
#include "io/report/json.h"

typedef struct {
    bool as_json;
    size_t count;
    bool any_failed;
} Ends;

static void tell_ends(Message *reply, char *const *ids G_GNUC_UNUSED, void *data)
{
    Ends *ends = data;
    for (g_auto(JobView) job = {0}; message_take(reply, job_view_fields, &job); ends->count++) {
        bool failed = !g_str_equal(job.state, "done");
        ends->any_failed |= failed;
        if (ends->as_json)
            json_print_item(json_of_fields(job_view_fields, &job), ends->count);
        else if (failed || job.reason)
            failure_tell(&job, job.id);
    }
}

int command_wait(char **argv, GError **error)
{
    gboolean as_json = false;
    const GOptionEntry entries[] = {OPTION_JSON(&as_json), {0}};
    const Usage usage = {
        "wait [OPTION...] [ID...]",
        "Wait for these jobs to end, and exit with 1 unless all succeeded. With no id,\n"
        "wait for all submitted jobs, and exit with 1 if one has failed or been lost\n"
        "that no earlier wait told of. Inside a job, it waits for all the others.",
        {entries},
        false};
    g_auto(GStrv) words = options_parse(&usage, argv, error);
    g_auto(GStrv) ids =
        words ? job_names_resolve_some(words, NULL, (Selection){.states = STATES_ALL}, error)
              : NULL;
    Ends ends = {.as_json = as_json};
    if (!ids || !pages_ask(&(Pages){"wait", {.ids = ids}, .take = tell_ends, .data = &ends}, error))
        return 0;
    if (as_json)
        json_print_end(ends.count);
    return ends.any_failed;
}
