#include "apps/cli/run/dry_run.h"

#include <stdio.h>
#include <unistd.h>

#include "apps/cli/client.h"
#include "apps/cli/job_options.h"
#include "base/command.h"
#include "base/job.h"
#include "drivers/nodes/srun_words.h"
#include "io/report/json.h"
#include "io/report/terminal.h"

/* The first jobs, which stand for all. */
typedef struct {
    Message *jobs; /* NULL if none are wanted */
    const char *directory;
    int64_t count; /* of all */
} Sampled;

static bool print_commands(JobList *list, Resume *resume, bool as_json, Sampled *sampled,
                           GError **error)
{
    bool on_terminal = isatty(STDOUT_FILENO);
    size_t count = 0;
    if (!job_list_read_all(list, error))
        return false;
    for (char **next; (next = job_list_next(list, error));) {
        g_auto(GStrv) argv = next;
        job_list_release(list, job_list_taken(list));
        if (resume_take(resume, argv).is_done)
            continue;
        if (sampled->jobs && sampled->count++ < PAGE_JOBS &&
            message_frame(sampled->jobs)->len < PAGE_BYTES)
            job_options_add_job(sampled->jobs, sampled->directory, (Job){.argv = argv});
        g_autofree char *line = command_line((const char *const *)argv);
        g_autofree char *safe = on_terminal && !as_json ? terminal_safe(line, 0) : NULL;
        if (as_json)
            json_print_item(json_of_text(line), count++);
        else
            puts(safe ? safe : line);
    }
    if (as_json)
        json_print_end(count);
    return true;
}

static void tell_requests(const char *line, int64_t count)
{
    if (count)
        terminal_say("%" G_GINT64_FORMAT " x %s", count, line);
}

static bool print_requests(const Batch *batch, const Sampled *sampled, GError **error)
{
    g_autoptr(Client) client = client_new(error);
    if (!client)
        return false;
    Message *question = client_request("plan", &(Request){.number = sampled->count});
    message_add(question, batch_fields, batch);
    message_append(question, sampled->jobs);
    g_autoptr(Message) reply = client_ask(client, question, error);
    if (!reply || fflush(stdout))
        return false;
    terminal_say("%s", batch->slurm.nodes ? "it would ask for nothing, and start these steps:"
                                          : "it would ask Slurm for:");
    g_autofree char *last = NULL;
    int64_t count = 0;
    for (g_auto(AllocationState) request = {0};
         message_take(reply, allocation_state_fields, &request); count++) {
        g_auto(GStrv) words = srun_words(&batch->slurm, &request, batch->name);
        g_autofree char *line = command_line((const char *const *)words);
        if (g_strcmp0(line, last)) {
            tell_requests(last, count);
            count = 0;
        }
        g_free(last);
        last = g_steal_pointer(&line);
    }
    tell_requests(last, count);
    return true;
}

bool dry_run_print(const Batch *batch, JobList *list, Resume *resume, bool as_json, GError **error)
{
    g_autoptr(Message) jobs = batch_is_on_slurm(batch) ? message_new("") : NULL;
    Sampled sampled = {jobs, batch->directory, 0};
    return print_commands(list, resume, as_json, &sampled, error) &&
           (!sampled.count || print_requests(batch, &sampled, error));
}
