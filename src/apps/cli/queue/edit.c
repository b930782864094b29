#include <math.h>

#include "apps/cli/commands.h"
#include "apps/cli/job_options.h"
#include "apps/cli/pages.h"
#include "apps/cli/queue/job_names.h"
#include "base/command.h"
#include "base/view.h"
#include "io/formats/template.h"

/* Those of submit's options that can change. */
static GArray *pick_entries(const JobOptions *options)
{
    GArray *entries = g_array_new(true, true, sizeof(GOptionEntry));
    for (const GOptionEntry *entry = job_options_entries(options); entry->long_name; entry++)
        if (command_word_in(entry->long_name, " priority limit cpus mem resource shell "))
            g_array_append_vals(entries, entry, 1);
    return entries;
}

/* The new command runs in the job's own directory, where its files are looked at. */
static bool add_command(Message *extra, char **ids, char *const *words, const char *shell,
                        GError **error)
{
    if (g_strv_length(ids) != 1 || !*words || !**words)
        return error_set(error, ERROR_USAGE,
                         "a new command is for one job, as in: brim edit 7 -- COMMAND");
    g_autoptr(Message) reply = client_ask_once("show", &(Request){.ids = ids}, error);
    g_auto(JobView) job = {0};
    if (!reply || !message_take(reply, job_view_fields, &job))
        return false;
    g_auto(GStrv) argv = template_command((const char *const *)words, shell);
    job_options_add_job(extra, job.directory ? job.directory : "/", (Job){.argv = argv});
    return true;
}

static bool send_edit(char **names, char *const *command, JobOptions *options, Edit *edit,
                      GError **error)
{
    if (!job_options_edit(options, edit, error))
        return false;
    if (!*names ||
        !(command || edit->resources ||
          !isnan(fmin(fmin(edit->priority, edit->limit), fmin(edit->cpus, edit->memory)))))
        return error_set(error, ERROR_USAGE,
                         "edit needs jobs and a change, as in: brim edit 7 --priority 5");
    edit->takes_batches = true;
    for (char **name = names; *name; name++)
        edit->takes_batches &= job_names_batch(*name) != 0;
    g_auto(GStrv) ids =
        job_names_resolve_some(names, NULL, (Selection){.states = STATE_BIT(JOB_QUEUED)}, error);
    g_autoptr(Message) extra = message_new("");
    message_add(extra, edit_fields, edit);
    return !ids ||
           ((!command || add_command(extra, ids, command, job_options_shell(options), error)) &&
            pages_ask(&(Pages){"edit", {.ids = ids}, .extra = extra}, error));
}

int command_edit(char **argv, GError **error)
{
    g_autoptr(JobOptions) options = job_options_new();
    g_autoptr(GArray) entries = pick_entries(options);
    const Usage usage = {
        "edit [OPTION...] ID...\nedit [OPTION...] ID -- COMMAND [ARGUMENT...]",
        "Change submitted jobs that wait. What is not given stays as it is. The jobs\n"
        "of a batch share their limit and resources, so name the batch for those.",
        {(const GOptionEntry *)entries->data},
        false};
    size_t count = 0;
    while (argv[count] && !g_str_equal(argv[count], "--"))
        count++;
    g_autofree char **front = memcpy(g_new0(char *, count + 1), argv, count * sizeof *argv);
    g_auto(GStrv) names = options_parse(&usage, front, error);
    Edit edit = {0};
    bool has_failed =
        names && !send_edit(names, argv[count] ? argv + count + 1 : NULL, options, &edit, error);
    fields_clear(edit_fields, &edit);
    return has_failed;
}
