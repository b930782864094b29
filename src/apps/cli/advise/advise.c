#include <math.h>

#include "apps/cli/advise/subjects.h"
#include "apps/cli/commands.h"
#include "base/command.h"
#include "base/units.h"
#include "drivers/learn/recommendation.h"
#include "drivers/slurm/recent_jobs.h"
#include "io/formats/batch_script.h"
#include "io/formats/settings.h"

typedef struct {
    Question question;
    char *risk, *user, *name, *memory, *limit, *cpus, *input_size, *count, *since, *from;
} Given;

static void given_clear(Given *given)
{
    Question *question = &given->question;
    char *texts[] = {given->risk,     given->user,    given->name,        given->memory,
                     given->limit,    given->cpus,    given->input_size,  given->count,
                     given->since,    question->html, question->nextflow, question->snakemake,
                     question->typed, given->from};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_ptr_array_unref(question->logs);
    input_options_clear(&question->input);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Given, given_clear)

/* An operand is a job id, a script or a log, by what it is. The command is all that follows "--".
 */
static bool sort_operands(Question *question, char *const *argv, char *const *operands,
                          GError **error)
{
    while (*argv && !g_str_equal(*argv, "--"))
        argv++;
    if (*argv && !argv[1])
        return error_set(error, ERROR_USAGE, "a command must follow --");
    question->command = *argv ? argv + 1 : NULL;
    size_t count =
        g_strv_length((char **)operands) - (*argv ? g_strv_length((char **)argv) - 1 : 0);
    size_t subjects = question->command != NULL;
    for (size_t i = 0; i < count; i++) {
        const char *word = operands[i];
        if (batch_script_recognise(word)) {
            question->script = word;
            subjects++;
        } else if (!g_file_test(word, G_FILE_TEST_IS_REGULAR) &&
                   g_regex_match_simple("^[0-9]+([_+][0-9]+)?\\z", word, G_REGEX_RAW, 0)) {
            question->id = word;
            subjects++;
        } else {
            g_ptr_array_add(question->logs, (char *)word);
        }
    }
    return subjects <= 1 ||
           error_set(error, ERROR_USAGE, "advise takes one job, script or command at a time");
}

static bool parse_count(const char *text, double *count, GError **error)
{
    int64_t number = 0;
    bool is_read = units_parse_count(text, 1, RECOMMENDATION_MOST_COUNT, &number, error);
    *count = (double)number;
    return is_read;
}

static bool read_values(Given *given, GError **error)
{
    Question *question = &given->question;
    LoggedJob *job = &question->job;
    g_autoptr(Settings) settings = settings_load(error);
    if (!settings)
        return false;
    if (given->risk && !settings_set(settings, "risk", given->risk, error)) {
        g_prefix_error(error, "--risk: ");
        return false;
    }
    question->risk = settings->risk;
    job->user = given->user;
    job->name = given->name ? given->name : "";
    if (!input_options_apply(&question->input, error) ||
        !options_value("mem", given->memory, units_parse_size, &job->memory_request, error) ||
        !options_value("limit", given->limit, units_parse_duration, &job->limit, error) ||
        !options_value("cpus", given->cpus, units_parse_cores, &job->cpus, error) ||
        !options_value("input-size", given->input_size, units_parse_size, &job->input_bytes,
                       error) ||
        !options_value("count", given->count, parse_count, &question->count, error) ||
        !options_value("since", given->since, units_parse_duration, &question->since, error))
        return false;
    return !(job->memory_request <= 0 || job->limit <= 0 || job->cpus <= 0 ||
             question->since <= 0) ||
           error_set(error, ERROR_USAGE, "--mem, --limit, --cpus and --since must be above 0");
}

static bool choose_source(Question *question, const char *from, GError **error)
{
    int named =
        from ? options_choice("from", from, (const char *const[]){"imported", "sacct"}, 2, error)
             : FROM_IMPORTED;
    question->source = question->command                      ? FROM_QUEUE
                       : question->logs->len                  ? FROM_LOGS
                       : !from && recent_jobs_are_available() ? FROM_SACCT
                                                              : (JobSource)named;
    return named >= 0;
}

/* An option that would have no effect is refused, so that nobody relies on it. */
static bool check_options(const Given *given, GError **error)
{
    const Question *question = &given->question;
    bool is_one = question->id || question->script || question->command || given->name;
    bool has_request = given->memory || given->limit || given->cpus;
    const struct {
        bool is_wrong;
        const char *message;
    } rules[] = {
        {question->edits && !question->script, "--edit needs a batch script"},
        {is_one &&
             (question->as_csv || question->html || question->nextflow || question->snakemake),
         "--csv, --html, --nextflow and --snakemake are for all kinds of job, not for one"},
        {!is_one && (has_request || given->input_size || given->count),
         "--mem, --limit, --cpus, --input-size and --count need a job, a --name or a command"},
        {question->script && has_request, "a script states its own --mem, --limit and --cpus"},
        {(question->id || question->command) && (given->user || given->name),
         "a job id or a command takes no --user or --name"},
        {question->command && (question->logs->len || given->from),
         "a command is advised by its runs on this machine, not by a log"},
        {given->from && question->logs->len, "give logs or --from, not both"},
        {given->since && question->source != FROM_SACCT, "--since is only for reading sacct"},
        {question->as_csv && question->as_json, "give --csv or --json, not both"},
        {question->nextflow && question->snakemake, "give --nextflow or --snakemake, not both"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        if (rules[i].is_wrong)
            return error_set(error, ERROR_USAGE, "%s", rules[i].message);
    return true;
}

int command_advise(char **argv, GError **error)
{
    g_auto(Given) given = {{.job = logged_blank(),
                            .count = NAN,
                            .logs = g_ptr_array_new_null_terminated(1, NULL, true),
                            .since = RECENT_JOBS_SECONDS},
                           .risk = NULL};
    Question *question = &given.question;
    input_options_init(&question->input);
    const GOptionEntry entries[] = {
        OPTION_VALUE("risk", &given.risk, "R", "the chance of being killed to accept (1%)"),
        OPTION_VALUE("name", &given.name, "NAME", "the job's name"),
        OPTION_VALUE("user", &given.user, "USER", "whose jobs to go by"),
        OPTION_VALUE("mem", &given.memory, "SIZE", "the memory that it asks for now"),
        OPTION_VALUE("limit", &given.limit, "TIME", "its time limit now"),
        OPTION_VALUE("cpus", &given.cpus, "N", "the CPUs that it asks for now"),
        OPTION_VALUE("input-size", &given.input_size, "SIZE", "its input, if the log has sizes"),
        OPTION_VALUE("count", &given.count, "N", "how many such jobs are submitted together"),
        OPTION_VALUE("since", &given.since, "TIME", "how far back to read sacct (30d)"),
        OPTION_VALUE("from", &given.from, "SOURCE", "with no LOG: sacct or imported"),
        OPTION_FLAG("edit", 0, &question->edits, "change the script's #SBATCH lines"),
        OPTION_VALUE("nextflow", &question->nextflow, "FILE", "write a Nextflow config"),
        OPTION_VALUE("snakemake", &question->snakemake, "PATH",
                     "write a Snakemake profile's folder"),
        OPTION_VALUE("html", &question->html, "FILE", "write all kinds as one page"),
        OPTION_FLAG("csv", 0, &question->as_csv, "print all kinds as CSV"),
        OPTION_JSON(&question->as_json),
        {0},
    };
    const Usage usage = {
        "advise [OPTION...] [LOG...]\n"
        "advise [OPTION...] JOB-ID|SCRIPT [LOG...]\n"
        "advise [OPTION...] --name NAME [LOG...]\n"
        "advise [OPTION...] -- COMMAND [ARGUMENT...]",
        "Say how much memory and time and how many CPUs to ask for, at a stated risk of\n"
        "being killed: for every kind of job, for one job, array or batch script, or for\n"
        "a command that brim has run here. Without a log it reads your own jobs from\n"
        "sacct, or the imported ones where there is no sacct. With --kube it is\n"
        "`brim kube advise`, for the workloads of a Kubernetes cluster.",
        {entries, question->input.entries},
        false};
    g_autofree char *words = command_line((const char *const *)argv);
    question->typed = g_strconcat("brim ", words, NULL);
    g_auto(GStrv) operands = options_parse(&usage, argv, error);
    if (!operands || !sort_operands(question, argv, operands, error) ||
        !read_values(&given, error) || !choose_source(question, given.from, error) ||
        !check_options(&given, error))
        return 0;
    if (question->script)
        advise_script(question, error);
    else if (question->command)
        advise_command(question, error);
    else if (question->id || given.name)
        advise_job(question, error);
    else
        advise_kinds(question, error);
    return 0;
}
