#include <stdio.h>
#include <unistd.h>

#include "apps/cli/commands.h"
#include "apps/cli/job_options.h"
#include "apps/cli/options.h"
#include "apps/cli/queue/submit_input.h"
#include "base/view.h"
#include "io/formats/template.h"
#include "io/host/input.h"
#include "io/report/json.h"
#include "io/report/terminal.h"

/* A judgement: all of a job's dependencies are stored in one request, which must stay brief. */
#define MOST_DEPENDENCIES 10000

static bool submit(const Batch *batch, char **argv, bool as_json, GError **error)
{
    g_autoptr(Client) client = client_new(error);
    if (!client)
        return false;
    const Home *home = client_home(client);
    if (batch->has_input && isatty(STDIN_FILENO))
        terminal_say("reading the job's input from the terminal; Ctrl-D ends it");
    if (batch->has_input && !input_store(home, batch->token, STDIN_FILENO, error))
        return false;
    Message *request = job_options_request(batch, (Request){0});
    job_options_add_job(request, batch, argv, 1);
    g_autoptr(Message) reply = client_ask(client, request, error);
    g_auto(Receipt) receipt = {0};
    if (!reply || !message_take(reply, receipt_fields, &receipt)) {
        /* After any other failure, a daemon may have stored the job. */
        if (error_is(*error, ERROR_USAGE) || error_is(*error, ERROR_DISK_FULL))
            input_remove(home, batch->token);
        return false;
    }
    if (!batch->has_input)
        submit_input_warn(home);
    if (receipt.warning)
        terminal_say("%s", receipt.warning);
    if (as_json)
        json_print(json_pack("{sI}", "id", (json_int_t)receipt.id));
    else
        printf("%" G_GINT64_FORMAT "\n", receipt.id);
    return true;
}

int command_submit(char **argv, GError **error)
{
    g_autoptr(JobOptions) options = job_options_new();
    g_auto(GStrv) after = NULL;
    gboolean has_input = false, as_json = false;
    const GOptionEntry entries[] = {
        OPTION_LIST("after", &after, "ID", "start only once these jobs have succeeded"),
        OPTION_FLAG("stdin", 0, &has_input, "store standard input, up to 1G, for the job to read"),
        OPTION_JSON(&as_json),
        {0},
    };
    const Usage usage = {
        "submit [OPTION...] -- COMMAND [ARGUMENT...]\n"
        "submit [OPTION...] -- 'SHELL COMMAND'",
        "Add a job to the queue, and print its id once it is safe on disk. It runs\n"
        "in this directory, with this environment.",
        {job_options_entries(options), entries},
        true};
    g_auto(GStrv) words = options_parse(&usage, argv, error);
    if (!words)
        return 0;
    if (!*words || !**words)
        return error_set(error, ERROR_USAGE, "submit needs a command: brim submit -- COMMAND...");
    g_autoptr(Batch) batch = batch_new();
    batch->has_input = has_input;
    if (after && !(batch->after = options_ids(after, error))) {
        g_prefix_error(error, "--after: ");
        return 2;
    }
    if (after && g_strv_length(batch->after) > MOST_DEPENDENCIES)
        return error_set(error, ERROR_USAGE, "--after takes at most %d jobs", MOST_DEPENDENCIES);
    if (!job_options_apply(options, batch, error))
        return 2;
    g_auto(GStrv) command =
        template_command((const char *const *)words, job_options_shell(options));
    return !submit(batch, command, as_json, error);
}
