#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "apps/cli/commands.h"
#include "apps/cli/job_options.h"
#include "apps/cli/options.h"
#include "apps/cli/queue/submission.h"
#include "apps/cli/run/dry_run.h"
#include "apps/cli/run/feed.h"
#include "apps/cli/run/input.h"
#include "apps/cli/run/on_slurm.h"
#include "apps/cli/run/signals.h"
#include "apps/cli/run/spelling.h"
#include "apps/cli/run/summary.h"
#include "base/command.h"
#include "base/hash.h"
#include "base/units.h"
#include "io/formats/draft.h"
#include "io/host/clock.h"
#include "io/report/terminal.h"

/* How often the progress bar is drawn, the standing request is updated, and signals are checked at
 * the latest. These are judgements: cheap, and with no visible delay. */
#define DRAW_SECONDS 0.1
#define STAND_SECONDS 1
#define WAKE_MILLISECONDS 250
/* How often --line-buffer looks for new lines. A judgement, as above. */
#define LIVE_MILLISECONDS 50
/* A wait for Slurm is told after this long. A judgement: Slurm has its reason by then. */
#define SILENT_SECONDS 5

typedef struct {
    gboolean keep_order, in_order, resume, dry_run, quiet, as_json, tags, is_live, detaches;
    char *joblog, *halt, *tag, *results;
    SlurmOptions slurm;
} Flags;

static void flags_clear(Flags *flags)
{
    g_free(flags->joblog);
    g_free(flags->halt);
    g_free(flags->tag);
    g_free(flags->results);
    slurm_options_clear(&flags->slurm);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

typedef struct {
    RunFeed feed;
    RunSummary summary;
    int64_t batch; /* 0 until the daemon has said */
    double stood_at;
    double followed_at; /* when it last looked for new lines */
    bool is_live;
    bool owes_wait; /* it has yet to say that it waits for Slurm */
} Following;

/* Updates the standing request with what a later daemon needs to continue the run. */
static void stand(Following *following)
{
    const RunFeed *feed = &following->feed;
    Request request = {.number = following->batch,
                       .cursor = run_output_cursor(feed->output),
                       .progress = run_feed_wants_views(feed),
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

/* With no progress bar, nothing else would show that a run waits in Slurm's queue. */
static void tell_of_wait(Following *following)
{
    const RunSummary *summary = &following->summary;
    if (!following->owes_wait || summary->view.most_nodes || !summary->view.waiting ||
        clock_steady() < summary->began + SILENT_SECONDS)
        return;
    terminal_say("waiting: %s", summary->view.waiting);
    following->owes_wait = false;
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
        g_autofree char *known = g_steal_pointer(&summary->view.refusal);
        message_take(message, run_view_fields, &summary->view);
        if (summary->view.refusal && g_strcmp0(summary->view.refusal, known))
            terminal_say("%s", summary->view.refusal);
        summary->viewed_at = clock_steady();
        tell_of_wait(following);
    } else if (message_take(message, job_view_fields, &job) &&
               run_output_add(following->feed.output, &job)) {
        run_summary_add(summary, &job);
        job_list_release(following->feed.list, (size_t)job.number);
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
    summary->may_grow = job_list_may_grow(feed->list);
    return is_busy;
}

static void follow_lines(Following *following)
{
    if (clock_steady() < following->followed_at + LIVE_MILLISECONDS / 1e3)
        return;
    following->followed_at = clock_steady();
    run_output_follow(following->feed.output, following->batch);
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
        if (following->is_live && following->batch) {
            milliseconds = MIN(milliseconds, LIVE_MILLISECONDS);
            follow_lines(following);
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
               OutputStyle style, GError **error)
{
    g_autoptr(Client) client = client_new(error);
    if (client)
        client_lend_session(client);
    g_autoptr(Joblog) joblog =
        client && flags->joblog ? joblog_open(flags->joblog, flags->resume, error) : NULL;
    if (!client || *error || (style.results && !run_results_prepare(style.results, error)))
        return 1;
    style.joblog = joblog;
    g_autoptr(RunOutput) output = run_output_new(client, style, error);
    if (!output)
        return 1;
    Following following = {
        .feed = {client, batch, list, resume, output,
                 .wants_progress = !flags->quiet && terminal_width(STDERR_FILENO)},
        .summary = {.began = clock_steady(), .risk = batch->risk, .failures = json_array()},
        .is_live = style.is_live};
    RunFeed *feed = &following.feed;
    RunSummary *summary = &following.summary;
    following.owes_wait = !flags->quiet && !feed->wants_progress && batch_is_on_slurm(batch);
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

/* "now", "soon", either with ",fail=N", or "never". GNU parallel also takes them as 2, 1 and 0. */
static bool parse_halt(const char *text, Batch *batch, GError **error)
{
    static const char *const numbered[] = {"never", "soon", "now"};
    bool is_numbered = command_word_in(text, " 0 1 2 ");
    g_autofree char *lower = g_ascii_strdown(is_numbered ? numbered[*text - '0'] : text, -1);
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

/* The operands are one job file, or all come after "--". */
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

static bool check_flags(const Flags *flags, const RunInput *input, const Batch *batch,
                        char *const *operands, GError **error)
{
    if (flags->detaches && (flags->tags || flags->tag || flags->is_live || flags->results ||
                            flags->halt || flags->joblog || flags->resume))
        return error_set(
            error, ERROR_USAGE,
            "--detach leaves no client for --tag, --lb, --results, --halt, --joblog or "
            "--resume; the queue has `submit -o`, `ls --json` and `retry`");
    if ((flags->detaches || batch_is_on_slurm(batch)) &&
        !submission_check_input(input, operands, batch, error))
        return false;
    if (flags->is_live && batch->retries)
        return error_set(error, ERROR_USAGE,
                         "--line-buffer cannot take back the lines of a try that fails; leave out "
                         "it or --retries");
    if (flags->resume && run_input_has_blocks(input))
        return error_set(error, ERROR_USAGE,
                         "--resume knows a job by its command, and so cannot tell the blocks of "
                         "--pipe apart; split the input into files, and run a job for each");
    char *const *files = run_input_files(input);
    return !flags->joblog || (draft_spares(flags->joblog, operands, error) &&
                              (!files || draft_spares(flags->joblog, files, error)) &&
                              draft_spares(flags->joblog, (char *[]){(char *)"-", NULL}, error));
}

static int run_list(JobList *list, Batch *batch, const Flags *flags, GError **error)
{
    batch->has_marks = job_list_has_marks(list);
    if (flags->detaches && !flags->dry_run)
        return !submission_send(
            &(Submission){batch, list, .as_json = flags->as_json, .is_quiet = flags->quiet}, error);
    const Template *tag =
        flags->tags || flags->tag ? job_list_add_text(list, flags->tag, error) : NULL;
    g_autoptr(RunResults) results =
        flags->results && !*error ? run_results_new(list, flags->results, error) : NULL;
    g_autofree char *joblog = flags->joblog ? g_canonicalize_filename(flags->joblog, NULL) : NULL;
    batch->joblog = joblog ? hash_text(joblog) | 1 : 0;
    g_autoptr(Resume) resume =
        flags->resume && !*error ? resume_new(batch, flags->joblog, error) : NULL;
    if (*error)
        return 2;
    OutputStyle style = {list,
                         tag,
                         results,
                         .target = flags->as_json ? STDERR_FILENO : STDOUT_FILENO,
                         .keep_order = flags->keep_order,
                         .is_live = flags->is_live};
    return flags->dry_run ? !dry_run_print(batch, list, resume, flags->as_json, error)
                          : run(batch, list, resume, flags, style, error);
}

/* Returns the operands. */
static char **parse(char **argv, Flags *flags, const RunInput *input, const JobOptions *options,
                    bool *is_template, GError **error)
{
    const GOptionEntry entries[] = {
        OPTION_FLAG("keep-order", 'k', &flags->keep_order,
                    "print output in the order of the input"),
        OPTION_FLAG("in-order", 0, &flags->in_order, "start jobs in that order, not longest first"),
        OPTION_FLAG("tag", 0, &flags->tags, "put the job's arguments before each line of output"),
        OPTION_VALUE("tagstring", &flags->tag, "TEXT",
                     "put this there instead; it may have placeholders"),
        OPTION_FLAG("line-buffer", 0, &flags->is_live, "print whole lines as they come; also --lb"),
        OPTION_VALUE("results", &flags->results, "PATH",
                     "save each job's output below this folder"),
        OPTION_VALUE("halt", &flags->halt, "[WHEN]",
                     "on a failure: soon starts no more, now ends all"),
        OPTION_VALUE("joblog", &flags->joblog, "FILE", "log each job, in GNU parallel's format"),
        OPTION_FLAG("resume", 0, &flags->resume,
                    "skip what succeeded, and print its undelivered output"),
        OPTION_FLAG("detach", 0, &flags->detaches,
                    "put the jobs into the queue; see `brim attach`"),
        OPTION_FLAG("dry-run", 'n', &flags->dry_run, "print the commands, and run nothing"),
        OPTION_FLAG("quiet", 'q', &flags->quiet, "no progress, and no summary unless a job fails"),
        OPTION_FLAG("json", 0, &flags->as_json, "summary as JSON; the jobs' output goes to stderr"),
        {0},
    };
    const Usage usage = {
        "run [OPTION...] FILE|-\n"
        "run [OPTION...] -- COMMAND {} ::: ARGUMENT...\n"
        "run [OPTION...] -- COMMAND {} < ARGUMENTS\n"
        "run [OPTION...] --pipe -- COMMAND < INPUT",
        "Run each line of a file as a shell command, or one command for each argument,\n"
        "as many at once as the machine has room for. {} is the argument, {.} the same\n"
        "without extension, {/} its base name, {//} its folder and {#} the job's number.\n"
        "{%} is its slot among the running jobs, and {cpus} the threads that it may use.\n"
        "\n"
        "Every combination of several ::: groups runs, with {1}, {2} and so on. :::+\n"
        "takes a group in step with the one before it, and :::: and ::::+ read groups\n"
        "from files. The -- may be left out where the command cannot be a job file.\n"
        "--timeout is another name for --limit.\n"
        "\n"
        "With --on slurm, brim asks for allocations that fit the jobs and packs the jobs\n"
        "into them. Inside an allocation, it uses that one. The nodes must share the files.",
        {entries, run_input_entries(input), run_input_template_entries(input),
         job_options_entries(options), flags->slurm.entries},
        false};
    g_auto(GStrv) words =
        spelling_normalise(&usage, run_input_template_entries(input), argv, error);
    g_auto(GStrv) operands = words ? options_parse(&usage, words, error) : NULL;
    return operands && check_form(words, operands, is_template, error) ? g_steal_pointer(&operands)
                                                                       : NULL;
}

int command_run(char **argv, GError **error)
{
    g_autoptr(JobOptions) options = job_options_new();
    g_autoptr(RunInput) input = run_input_new();
    g_auto(Flags) flags = {0};
    slurm_options_init(&flags.slurm);
    bool is_template = false;
    g_auto(GStrv) operands = parse(argv, &flags, input, options, &is_template, error);
    g_autoptr(Batch) batch = batch_new();
    batch->attached = !flags.detaches;
    if (!operands || (flags.halt && !parse_halt(flags.halt, batch, error)) ||
        !slurm_options_apply(&flags.slurm, batch, error) ||
        !job_options_apply(options, batch, error) ||
        !check_flags(&flags, input, batch, operands, error) ||
        (is_template && !flags.dry_run && !run_input_pass_descriptors(operands, error)) ||
        !slurm_options_locate(&flags.slurm, batch, error))
        return 0;
    batch->in_order =
        flags.in_order || flags.keep_order || batch->halt_after || batch->max_jobs == 1;
    g_autoptr(JobList) list =
        run_input_open(input, operands, is_template, job_options_shell(options), batch, error);
    int status = list ? run_list(list, batch, &flags, error) : 2;
    /* Dying by the signal is what makes a calling shell stop too. */
    int interruption = run_signals_interruption();
    if (interruption && !fflush(stdout) && signal(interruption, SIG_DFL) != SIG_ERR)
        raise(interruption);
    return status;
}
