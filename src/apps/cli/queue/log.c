#include <math.h>

#include "apps/cli/commands.h"
#include "apps/cli/queue/job_log.h"
#include "apps/cli/queue/job_names.h"
#include "io/report/terminal.h"

int command_log(char **argv, GError **error)
{
    gboolean follow = false, all = false;
    const GOptionEntry entries[] = {
        OPTION_FLAG("follow", 'f', &follow, "go on printing until the job ends"),
        OPTION_FLAG("all", 'a', &all, "print its earlier tries first"),
        {0}};
    const Usage usage = {
        "log [OPTION...] ID",
        "Print what a job has written to its standard output and error. b2.5 is the\n"
        "job with the number 5 in the batch or run b2.",
        {entries},
        false};
    g_auto(GStrv) ids = job_names_parse_one(&usage, argv, error);
    g_autoptr(Client) client = ids ? client_new(error) : NULL;
    const Request request = {.ids = ids};
    g_autoptr(Message) reply =
        client ? client_ask(client, client_request("show", &request), error) : NULL;
    g_auto(JobView) job = {0};
    if (!reply || !message_take(reply, job_view_fields, &job))
        return 0;
    client_stand(client, client_request("await", &request), true);
    if (all && !job_log_print_earlier(client_home(client), &job, error))
        return 1;
    if (job_log_print(client, &job, follow, error) || *error)
        return 0;
    if (!isnan(job.ended) && job.output_bytes)
        return error_set(error, ERROR_FAILED, "the log of job %s is gone: %s", *ids,
                         isnan(job.run) || g_str_equal(job.state, "failed")
                             ? "logs are kept up to the size keep-logs"
                             : "its `brim run` printed it");
    if (!isnan(job.started) && isnan(job.ended) && !job.log && !job.output)
        terminal_say("job %s has no log, since it prints where its `brim exec` does", *ids);
    if (isnan(job.started))
        terminal_say("job %s %s", *ids,
                     isnan(job.ended) && !follow ? "has not started" : "did not run");
    return 0;
}
