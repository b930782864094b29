#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/job_options.h"
#include "cli/options.h"
#include "cli/run_input.h"
#include "cli/run_output.h"
#include "cli/run_signals.h"
#include "cli/run_tally.h"
#include "formats/draft.h"
#include "host/clock.h"
#include "model/command.h"
#include "model/units.h"
#include "report/json.h"
#include "report/terminal.h"

#define DRAW_SECONDS 0.1
#define WAKE_MILLISECONDS 250

typedef struct {
    gboolean keep_order, resume, dry_run, null, quiet, as_json;
    char *joblog;
} Flags;

typedef struct {
    Client *client;
    RunOutput *output;
    RunTally tally;
    bool draws;
    bool has_receipt;
} Following;

static void take_receipt(Following *following, Message *message)
{
    g_auto(Receipt) receipt = {0};
    run_signals_repeat();
    if (following->has_receipt || !message_take(message, receipt_fields, &receipt))
        return;
    following->has_receipt = true;
    if (receipt.warning)
        terminal_say("%s", receipt.warning);
    Request request = {.number = receipt.id, .progress = following->draws};
    client_stand(following->client, client_request("follow", &request), false);
}

/* True for the last message. */
static bool take_message(Following *following, Message *message)
{
    const char *verb = message_verb(message);
    RunTally *tally = &following->tally;
    g_auto(JobView) job = {0};
    if (g_str_equal(verb, "ok")) {
        take_receipt(following, message);
    } else if (!g_str_equal(verb, "job")) {
        message_take(message, run_view_fields, &tally->view);
        tally->viewed_at = clock_steady();
    } else if (message_take(message, job_view_fields, &job) &&
               run_output_add(following->output, &job)) {
        run_tally_add(tally, &job);
    }
    return g_str_equal(verb, "end");
}

static bool follow(Following *following, GError **error)
{
    run_signals_catch();
    double draw_at = clock_steady() + DRAW_SECONDS;
    for (bool ended = false; !ended && !*error && run_signals_serve(following->client);) {
        if (following->draws && clock_steady() >= draw_at) {
            run_tally_draw(&following->tally);
            draw_at = clock_steady() + DRAW_SECONDS;
        }
        g_autoptr(Message) message = client_receive(following->client, WAKE_MILLISECONDS, error);
        ended = message && take_message(following, message);
    }
    terminal_status(NULL);
    return run_output_finish(following->output);
}

static Message *request_of(const Batch *batch, const RunInput *input, bool wants_progress)
{
    Message *request = job_options_request(batch, wants_progress);
    for (guint i = 0; i < input->commands->len; i++)
        if (input->commands->pdata[i])
            job_options_add_job(request, batch, input->commands->pdata[i], i + 1);
    return request;
}

static int run(const Batch *batch, const RunInput *input, const Flags *flags, GError **error)
{
    g_autoptr(Client) client = client_new(error);
    if (!client)
        return 1;
    g_autoptr(Joblog) joblog =
        flags->joblog ? joblog_open(flags->joblog, flags->resume, error) : NULL;
    if (*error)
        return 1;
    OutputStyle style = {flags->keep_order, flags->as_json ? STDERR_FILENO : STDOUT_FILENO, joblog};
    g_autoptr(RunOutput) output = run_output_new(client, input->commands, style);
    Following following = {.client = client,
                           .output = output,
                           .tally = {.jobs = (int64_t)(input->commands->len - input->skipped),
                                     .skipped = (int64_t)input->skipped,
                                     .began = clock_steady(),
                                     .risk = batch->risk,
                                     .failures = json_array()},
                           .draws = !flags->quiet && terminal_width(STDERR_FILENO)};
    RunTally *tally = &following.tally;
    fields_set_unknown(run_view_fields, &tally->view);
    if (tally->jobs)
        client_stand(client, request_of(batch, input, following.draws), true);
    bool went_well = (!tally->jobs || follow(&following, error)) && tally->succeeded == tally->jobs;
    bool is_heard = !*error && run_signals_interruption() != SIGPIPE;
    if (is_heard && flags->as_json)
        run_tally_print_json(tally);
    else if (is_heard && (!flags->quiet || !went_well))
        run_tally_summarize(tally);
    run_tally_clear(tally);
    return !went_well;
}

static void print_commands(const RunInput *input, bool as_json)
{
    bool on_terminal = isatty(STDOUT_FILENO);
    size_t count = 0;
    for (guint i = 0; i < input->commands->len; i++) {
        if (!input->commands->pdata[i])
            continue;
        g_autofree char *line = command_line(input->commands->pdata[i]);
        g_autofree char *safe = on_terminal && !as_json ? terminal_safe(line, 0) : NULL;
        if (as_json)
            json_print_item(json_of_text(line), count++);
        else
            puts(safe ? safe : line);
    }
    if (as_json)
        json_print_end(count);
}

/* "now", "soon", either with ",fail=N", or "never". */
static bool parse_halt(const char *text, Batch *batch, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    g_auto(GStrv) parts = g_strsplit(*lower ? lower : "?", ",fail=", 2);
    batch->halt_now = g_str_equal(parts[0], "now");
    batch->halt_after = !g_str_equal(lower, "never");
    if (!batch->halt_after ||
        (command_word_in(parts[0], " now soon ") &&
         (!parts[1] || units_parse_count(parts[1], 1, INT32_MAX, &batch->halt_after, NULL))))
        return true;
    return error_set(error, ERROR_USAGE, "--halt: '%s' is not soon, now, or such as now,fail=3",
                     text);
}

/* --halt may stand alone, so the next word is its value only if it reads as one. */
static char **with_halt_value(char *const *argv)
{
    char **words = g_strdupv((char **)argv);
    for (char **word = words; *word && !g_str_equal(*word, "--"); word++) {
        const char *next = word[1] ? word[1] : "";
        g_autofree char *when = g_ascii_strdown(next, (gssize)strcspn(next, ","));
        if (g_str_equal(*word, "--halt") && !command_word_in(when, " now soon never ")) {
            g_free(*word);
            *word = g_strdup("--halt=soon");
        }
    }
    return words;
}

/* Without "--" before it, a command would lose any flag that brim has too. */
static bool check_form(char *const *argv, char **operands, bool *is_template, GError **error)
{
    while (*argv && !g_str_equal(*argv, "--"))
        argv++;
    *is_template = *argv != NULL;
    return g_strv_length(operands) <= (*is_template ? g_strv_length((char **)argv + 1) : 1) ||
           error_set(error, ERROR_USAGE,
                     "run takes one job file, or a whole command after --, as in: brim run "
                     "[OPTION...] -- %.60s ... {} ::: ARGUMENT...",
                     *operands);
}

static int read_and_run(char **operands, bool is_template, const char *shell, Batch *batch,
                        const Flags *flags, GError **error)
{
    if (flags->joblog && (!draft_spares(flags->joblog, operands, error) ||
                          !draft_spares(flags->joblog, (char *[]){(char *)"-", NULL}, error)))
        return 2;
    g_auto(RunInput) input = {0};
    if (!run_input_read(&input, operands, is_template, flags->null ? '\0' : '\n', shell, error) ||
        (flags->resume && !run_input_resume(&input, flags->joblog, error)))
        return 2;
    batch->list = input.list;
    batch->resumed = flags->resume;
    if (!flags->dry_run)
        return run(batch, &input, flags, error);
    print_commands(&input, flags->as_json);
    return 0;
}

int command_run(char **argv, GError **error)
{
    g_autoptr(JobOptions) options = job_options_new();
    g_autofree char *halt = NULL;
    g_autofree char *joblog = NULL;
    Flags flags = {0};
    const GOptionEntry entries[] = {
        OPTION_FLAG("keep-order", 'k', &flags.keep_order, "print output in the order of the input"),
        OPTION_VALUE("halt", &halt, "[WHEN]", "on a failure: soon starts no more, now ends all"),
        OPTION_VALUE("joblog", &joblog, "FILE", "log each job, in GNU parallel's format"),
        OPTION_FLAG("resume", 0, &flags.resume, "skip the commands that succeeded last time"),
        OPTION_FLAG("dry-run", 'n', &flags.dry_run, "print the commands, and run nothing"),
        OPTION_FLAG("null", '0', &flags.null, "arguments read from input end with NUL"),
        OPTION_FLAG("quiet", 'q', &flags.quiet, "no progress, and no summary unless a job fails"),
        OPTION_FLAG("json", 0, &flags.as_json, "summary as JSON; the jobs' output goes to stderr"),
        {0},
    };
    const Usage usage = {
        "run [OPTION...] FILE|-\n"
        "run [OPTION...] -- COMMAND {} ::: ARGUMENT...\n"
        "run [OPTION...] -- COMMAND {} < ARGUMENTS",
        "Run each line of a file as a shell command, or one command for each argument,\n"
        "as many at once as the machine has room for. {} is the argument, {.} the same\n"
        "without extension, {/} its base name, {//} its folder and {#} the job's number.",
        {entries, job_options_entries(options)},
        false};
    g_auto(GStrv) words = with_halt_value(argv);
    g_auto(GStrv) operands = options_parse(&usage, words, error);
    g_autoptr(Batch) batch = batch_new();
    batch->attached = true;
    bool is_template;
    if (!operands || !check_form(argv, operands, &is_template, error) ||
        (halt && !parse_halt(halt, batch, error)) || !job_options_apply(options, batch, error))
        return 0;
    flags.joblog = joblog;
    int status =
        read_and_run(operands, is_template, job_options_shell(options), batch, &flags, error);
    /* Dying by the signal is what makes a calling shell stop too. */
    int interruption = run_signals_interruption();
    if (interruption && !fflush(stdout) && signal(interruption, SIG_DFL) != SIG_ERR)
        raise(interruption);
    return status;
}
