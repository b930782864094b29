#include <stdio.h>
#include <unistd.h>

#include "apps/cli/commands.h"
#include "apps/cli/job_options.h"
#include "apps/cli/options.h"
#include "apps/cli/queue/job_names.h"
#include "apps/cli/queue/start_time.h"
#include "apps/cli/queue/submission.h"
#include "apps/cli/queue/submit_input.h"
#include "base/command.h"
#include "base/units.h"
#include "base/view.h"
#include "io/formats/template.h"
#include "io/host/clock.h"
#include "io/host/input.h"
#include "io/report/json.h"
#include "io/report/terminal.h"

/* A judgement: all of a job's dependencies are stored in one request, which must stay brief. */
#define MOST_DEPENDENCIES 10000

typedef struct {
    char **after, **after_any;
    char *at, *output, *array, *hook, *job_hook;
    gboolean has_input, is_literal, as_json;
} Flags;

static void flags_clear(Flags *flags)
{
    g_strfreev(flags->after);
    g_strfreev(flags->after_any);
    g_free(flags->at);
    g_free(flags->output);
    g_free(flags->array);
    g_free(flags->hook);
    g_free(flags->job_hook);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

static bool submit_one(const Batch *batch, char **argv, const Flags *flags, GError **error)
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
    job_options_add_job(request, batch->directory,
                        (Job){.number = 1, .argv = argv, .output = flags->output});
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
    if (flags->as_json)
        json_print(json_pack("{sI}", "id", (json_int_t)receipt.id));
    else
        printf("%" G_GINT64_FORMAT "\n", receipt.id);
    return true;
}

static bool add_range(const char *text, GPtrArray *indices)
{
    g_auto(GStrv) stepped = g_strsplit(*text ? text : "?", ":", 2);
    g_auto(GStrv) ends = g_strsplit(*stepped[0] ? stepped[0] : "?", "-", 2);
    int64_t first, last, step = 1;
    if (!units_parse_count(ends[0], 0, INT32_MAX, &first, NULL) ||
        !units_parse_count(ends[ends[1] != NULL], first, INT32_MAX, &last, NULL) ||
        (stepped[1] && !units_parse_count(stepped[1], 1, INT32_MAX, &step, NULL)) ||
        (last - first) / step >= JOB_LIST_MAX_JOBS - (int64_t)indices->len)
        return false;
    for (; first <= last; first += step)
        g_ptr_array_add(indices, g_strdup_printf("%" G_GINT64_FORMAT, first));
    return true;
}

/* As Slurm spells an array: 1-100, 0-20:5, 1,4,9. */
static char **parse_array(const char *text, GError **error)
{
    g_autoptr(GPtrArray) indices = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) ranges = g_strsplit(*text ? text : "?", ",", -1);
    for (char **range = ranges; *range; range++) {
        if (add_range(*range, indices))
            continue;
        error_set(
            error, ERROR_USAGE,
            "--array: '%s' is not such as 1-100, 0-20:5 or 1,4,9, with at most a million numbers%s",
            text, strchr(text, '%') ? "; --max-jobs N limits the jobs at once" : "");
        return NULL;
    }
    g_ptr_array_add(indices, NULL);
    return (char **)g_ptr_array_steal(indices, NULL);
}

/* The ::: of a command that takes it itself stays that command's. */
static bool has_groups(char *const *words)
{
    for (; *words; words++) {
        if (command_word_in(command_base_name(*words), " parallel env_parallel sem brim "))
            return false;
        if (run_input_is_separator(*words))
            return true;
    }
    return false;
}

static bool has_index_place(const char *text)
{
    return g_regex_match_simple("(?<![$\\\\])\\{1?\\}", text, G_REGEX_RAW, 0);
}

static bool add_output(Submission *submission, const char *output, GError **error)
{
    if (!output)
        return true;
    submission->output = job_list_add_text(submission->list, output, error);
    return submission->output &&
           (output[template_first_place(submission->output)] || g_str_equal(output, "/dev/null") ||
            error_set(error, ERROR_USAGE,
                      "-o: each job needs a file of its own, as in -o 'out-{#}.txt'"));
}

static bool submit_array(Batch *batch, char **words, RunInput *input, const char *shell,
                         const Flags *flags, GError **error)
{
    if (flags->has_input || flags->is_literal)
        return error_set(error, ERROR_USAGE,
                         "--stdin and --literal are for one job, and not for a batch");
    if (flags->array && (has_groups(words) || run_input_has_option(input)))
        return error_set(
            error, ERROR_USAGE,
            "--array takes no other arguments; for combinations, write ::: {1..100} ::: ...");
    g_auto(GStrv) indices = flags->array ? parse_array(flags->array, error) : NULL;
    if (*error || !submission_check_input(input, words, batch, error))
        return false;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)words);
    g_autofree char *line = g_strjoinv(" ", words);
    if (indices) {
        g_strv_builder_add(builder, ":::");
        g_strv_builder_addv(builder, (const char **)indices);
        if (!has_index_place(line))
            run_input_withhold_arguments(input);
    }
    g_auto(GStrv) operands = g_strv_builder_end(builder);
    g_autoptr(JobList) list = run_input_open(input, operands, true, shell, batch, error);
    Submission submission = {batch, list, .indices = indices, .as_json = flags->as_json};
    return list && add_output(&submission, flags->output, error) &&
           submission_send(&submission, error);
}

static bool parse_needs(const char *flag, char **words, char ***needs, GError **error)
{
    if (words && !(*needs = job_names_needs(words, error))) {
        g_prefix_error(error, "%s: ", flag);
        return false;
    }
    return !words || g_strv_length(*needs) <= MOST_DEPENDENCIES ||
           error_set(error, ERROR_USAGE, "%s takes at most %d jobs", flag, MOST_DEPENDENCIES);
}

static bool apply_flags(const Flags *flags, JobOptions *options, Batch *batch, GError **error)
{
    if (!parse_needs("--after", flags->after, &batch->after, error) ||
        !parse_needs("--after-any", flags->after_any, &batch->after_any, error) ||
        (flags->at && !start_time_parse(flags->at, clock_unix(), &batch->not_before, error)) ||
        !job_options_apply(options, batch, error))
        return false;
    const char *shell = job_options_shell(options);
    batch->has_input = flags->has_input;
    batch->hook = flags->hook ? template_shell_command(shell, flags->hook) : NULL;
    batch->job_hook = flags->job_hook ? template_shell_command(shell, flags->job_hook) : NULL;
    return !flags->output || *flags->output || error_set(error, ERROR_USAGE, "-o needs a file");
}

int command_submit(char **argv, GError **error)
{
    g_autoptr(JobOptions) options = job_options_new();
    g_autoptr(RunInput) input = run_input_new();
    g_auto(Flags) flags = {0};
    const GOptionEntry entries[] = {
        OPTION_LIST("after", &flags.after, "ID", "start only once these jobs have succeeded"),
        OPTION_LIST("after-any", &flags.after_any, "ID", "start once they have ended, in any way"),
        OPTION_VALUE("at", &flags.at, "TIME", "start no sooner, such as 22:30 or +2h"),
        OPTION_LETTER_VALUE("output", 'o', &flags.output, "FILE",
                            "write the output there, and keep no log"),
        OPTION_VALUE("on-end", &flags.hook, "TEXT", "a shell command to run when all has ended"),
        OPTION_VALUE("on-job-end", &flags.job_hook, "TEXT", "one to run after each job of a batch"),
        OPTION_VALUE("array", &flags.array, "RANGE", "a job for each number, such as 1-100"),
        OPTION_FLAG("literal", 0, &flags.is_literal, "pass ::: on to the command"),
        OPTION_FLAG("stdin", 0, &flags.has_input,
                    "store standard input, up to 1G, for the job to read"),
        OPTION_JSON(&flags.as_json),
        {0},
    };
    const Usage usage = {
        "submit [OPTION...] -- COMMAND [ARGUMENT...]\n"
        "submit [OPTION...] -- 'SHELL COMMAND'\n"
        "submit [OPTION...] -- COMMAND {} ::: ARGUMENT...\n"
        "submit [OPTION...] --array 1-100 -- COMMAND {}",
        "Add a job to the queue, and print its id once it is safe on disk. It runs\n"
        "in this directory, with this environment.\n"
        "\n"
        "With ::: or --array, the command is a template as for `brim run`. The jobs are\n"
        "then one batch, whose id, such as b2, stands for all of them.",
        {job_options_entries(options), entries, run_input_entries(input),
         run_input_template_entries(input)},
        true};
    g_auto(GStrv) words = options_parse(&usage, argv, error);
    if (!words)
        return 0;
    if ((!*words && !run_input_files(input)) || (*words && !**words))
        return error_set(error, ERROR_USAGE, "submit needs a command: brim submit -- COMMAND...");
    g_autoptr(Batch) batch = batch_new();
    if (!apply_flags(&flags, options, batch, error))
        return 2;
    const char *shell = job_options_shell(options);
    if (flags.array || run_input_has_option(input) || run_input_is_null(input) ||
        (!flags.is_literal && has_groups(words)))
        return !submit_array(batch, words, input, shell, &flags, error);
    g_auto(GStrv) command = template_command((const char *const *)words, shell);
    return !submit_one(batch, command, &flags, error);
}
