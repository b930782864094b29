#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "apps/cli/commands.h"
#include "apps/cli/job_options.h"
#include "apps/cli/options.h"
#include "apps/cli/run/feed.h"
#include "apps/cli/run/input.h"
#include "apps/cli/run/signals.h"
#include "apps/cli/run/summary.h"
#include "base/command.h"
#include "base/hash.h"
#include "base/units.h"
#include "io/formats/draft.h"
#include "io/host/clock.h"
#include "io/report/json.h"
#include "io/report/terminal.h"

/* How often the progress bar is drawn, the standing request is updated, and signals are checked at
 * the latest. These are judgements: cheap, and with no visible delay. */
#define DRAW_SECONDS 0.1
#define STAND_SECONDS 1
#define WAKE_MILLISECONDS 250

typedef struct {
    gboolean keep_order, in_order, resume, dry_run, null, quiet, as_json;
    char *joblog;
} Flags;

typedef struct {
    RunFeed feed;
    RunSummary summary;
    int64_t batch; /* 0 until the daemon has said */
    double stood_at;
} Following;

/* Updates the standing request with what a later daemon needs to continue the run. */
static void stand(Following *following)
{
    const RunFeed *feed = &following->feed;
    Request request = {.number = following->batch,
                       .cursor = run_output_cursor(feed->output),
                       .progress = feed->wants_progress,
                       .token = feed->batch->token,
                       .environment = environ};
    client_stand(feed->client, client_request("follow", &request), false);
    following->stood_at = clock_steady();
}

static void take_receipt(Following *following, Message *message)
{
    g_auto(Receipt) receipt = {0};
    run_signals_repeat();
    run_feed_confirm(&following->feed);
    if (following->batch || !message_take(message, receipt_fields, &receipt))
        return;
    if (receipt.warning)
        terminal_say("%s", receipt.warning);
    following->batch = receipt.id;
    stand(following);
}

/* True for the last message. */
static bool take_message(Following *following, Message *message)
{
    const char *verb = message_verb(message);
    RunSummary *summary = &following->summary;
    g_auto(JobView) job = {0};
    if (g_str_equal(verb, "ok")) {
        take_receipt(following, message);
    } else if (g_str_equal(verb, "extended")) {
        run_feed_take_answer(&following->feed, message);
    } else if (!g_str_equal(verb, "job")) {
        message_take(message, run_view_fields, &summary->view);
        summary->viewed_at = clock_steady();
    } else if (message_take(message, job_view_fields, &job) &&
               run_output_add(following->feed.output, &job)) {
        run_summary_add(summary, &job);
    }
    if (following->batch && clock_steady() > following->stood_at + STAND_SECONDS)
        stand(following);
    return g_str_equal(verb, "end");
}

/* True if it has more to do at once. */
static bool feed_jobs(Following *following)
{
    RunFeed *feed = &following->feed;
    RunSummary *summary = &following->summary;
    bool was_closed = feed->is_closed;
    feed->is_closed |= run_signals_interruption() != 0;
    bool is_busy = run_feed_step(feed);
    if (!was_closed && feed->bad_input && feed->has_begun)
        terminal_say("%s", feed->bad_input->message);
    summary->skipped = (int64_t)feed->skipped;
    summary->jobs = (int64_t)(job_list_count(feed->list) - feed->skipped);
    summary->may_grow = job_list_descriptor(feed->list) >= 0;
    return is_busy;
}

static bool follow(Following *following, GError **error)
{
    const RunFeed *feed = &following->feed;
    run_signals_catch();
    double draw_at = clock_steady() + DRAW_SECONDS;
    for (bool ended = false; !ended && !*error && run_signals_serve(feed->client);) {
        int milliseconds = feed_jobs(following) ? 0 : WAKE_MILLISECONDS;
        if (!feed->has_begun) {
            ended = feed->is_closed;
            poll(&(struct pollfd){run_feed_descriptor(feed), POLLIN, 0}, 1,
                 ended ? 0 : milliseconds);
            continue;
        }
        if (feed->wants_progress && clock_steady() >= draw_at) {
            run_summary_draw(&following->summary);
            draw_at = clock_steady() + DRAW_SECONDS;
        }
        client_wake_for(feed->client, run_feed_descriptor(feed));
        g_autoptr(Message) message = client_receive(feed->client, milliseconds, error);
        ended = message && take_message(following, message);
    }
    terminal_status(NULL);
    return run_output_finish(feed->output);
}

static int run(const Batch *batch, JobList *list, Resume *resume, const Flags *flags,
               GError **error)
{
    g_autoptr(Client) client = client_new(error);
    g_autoptr(Joblog) joblog =
        client && flags->joblog ? joblog_open(flags->joblog, flags->resume, error) : NULL;
    if (!client || *error)
        return 1;
    OutputStyle style = {flags->keep_order, flags->as_json ? STDERR_FILENO : STDOUT_FILENO, joblog};
    g_autoptr(RunOutput) output = run_output_new(client, style);
    Following following = {
        .feed = {client, batch, list, resume, output,
                 .wants_progress = !flags->quiet && terminal_width(STDERR_FILENO)},
        .summary = {.began = clock_steady(), .risk = batch->risk, .failures = json_array()}};
    RunFeed *feed = &following.feed;
    RunSummary *summary = &following.summary;
    fields_set_unknown(run_view_fields, &summary->view);
    bool went_well = follow(&following, error) && summary->succeeded == summary->jobs &&
                     !summary->may_grow && !feed->bad_input;
    if (feed->bad_input && !feed->has_begun)
        g_propagate_error(error, g_steal_pointer(&feed->bad_input));
    bool is_heard = !*error && run_signals_interruption() != SIGPIPE;
    if (is_heard && flags->as_json)
        run_summary_print_json(summary);
    else if (is_heard && (!flags->quiet || !went_well))
        run_summary_print(summary);
    run_summary_clear(summary);
    run_feed_clear(feed);
    return !went_well;
}

static bool print_commands(JobList *list, Resume *resume, bool as_json, GError **error)
{
    bool on_terminal = isatty(STDOUT_FILENO);
    size_t count = 0;
    if (!job_list_read_all(list, error))
        return false;
    for (char **next; (next = job_list_next(list, error));) {
        g_auto(GStrv) argv = next;
        if (resume_take(resume, argv).is_done)
            continue;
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
    g_autoptr(JobList) list = run_input_open(operands, is_template, flags->null ? '\0' : '\n',
                                             shell, &batch->list, error);
    g_autofree char *joblog = flags->joblog ? g_canonicalize_filename(flags->joblog, NULL) : NULL;
    batch->joblog = joblog ? hash_text(joblog) | 1 : 0;
    g_autoptr(Resume) resume =
        list && flags->resume ? resume_new(batch, flags->joblog, error) : NULL;
    if (!list || *error)
        return 2;
    return flags->dry_run ? !print_commands(list, resume, flags->as_json, error)
                          : run(batch, list, resume, flags, error);
}

int command_run(char **argv, GError **error)
{
    g_autoptr(JobOptions) options = job_options_new();
    g_autofree char *halt = NULL;
    g_autofree char *joblog = NULL;
    Flags flags = {0};
    const GOptionEntry entries[] = {
        OPTION_FLAG("keep-order", 'k', &flags.keep_order, "print output in the order of the input"),
        OPTION_FLAG("in-order", 0, &flags.in_order, "start jobs in that order, not longest first"),
        OPTION_VALUE("halt", &halt, "[WHEN]", "on a failure: soon starts no more, now ends all"),
        OPTION_VALUE("joblog", &joblog, "FILE", "log each job, in GNU parallel's format"),
        OPTION_FLAG("resume", 0, &flags.resume,
                    "skip what succeeded, and print its undelivered output"),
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
    batch->in_order =
        flags.in_order || flags.keep_order || batch->halt_after || batch->max_jobs == 1;
    int status =
        read_and_run(operands, is_template, job_options_shell(options), batch, &flags, error);
    /* Dying by the signal is what makes a calling shell stop too. */
    int interruption = run_signals_interruption();
    if (interruption && !fflush(stdout) && signal(interruption, SIG_DFL) != SIG_ERR)
        raise(interruption);
    return status;
}
