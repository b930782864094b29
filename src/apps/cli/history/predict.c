#include <math.h>
#include <unistd.h>

#include "apps/cli/commands.h"
#include "apps/cli/predictor_options.h"
#include "base/units.h"
#include "drivers/learn/query.h"
#include "io/formats/settings.h"
#include "io/formats/template.h"
#include "io/host/caller.h"
#include "io/report/report.h"

#define JOBS_SHOWN 8
/* Far in the future, yet low enough to refuse a time in milliseconds. */
#define LATEST_TIME 100000000000

typedef struct {
    char *user, *name, *cpus, *memory, *limit, *submitted, *queue, *class, *elapsed, *predictor,
        *strategies;
    gboolean as_json;
    char **replicas;
} Given;

static void given_clear(Given *given)
{
    char *texts[] = {given->user,    given->name,      given->cpus,      given->memory,
                     given->limit,   given->submitted, given->queue,     given->class,
                     given->elapsed, given->predictor, given->strategies};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(given->replicas);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Given, given_clear)

static bool parse_unix_time(const char *text, double *time, GError **error)
{
    int64_t seconds = 0;
    bool is_read = units_parse_count(text, 0, LATEST_TIME, &seconds, error);
    *time = (double)seconds;
    return is_read;
}

static bool make_query(Given *given, RunTimeQuery *query, GError **error)
{
    *query = (RunTimeQuery){
        .job = logged_blank(), .predictor = &predictor_brim, .strategies = STRATEGIES_ALL};
    query->job.user = given->user;
    query->job.name = given->name ? given->name : "";
    if (given->queue && *given->queue) {
        query->replicas = given->replicas = g_strsplit(given->queue, ",", -1);
        query->job.queue = *given->replicas;
        if (g_strv_length(given->replicas) > QUERY_MOST_REPLICAS)
            return error_set(error, ERROR_USAGE, "--queue takes at most %d queues",
                             QUERY_MOST_REPLICAS);
    }
    int class = given->class ? options_choice("class", given->class,
                                              (const char *const[]){"remote", "local"}, 2, error)
                             : 0;
    query->job.is_local = class == 1;
    return class >= 0 &&
           options_value("cpus", given->cpus, units_parse_cores, &query->job.cpus, error) &&
           options_value("mem", given->memory, units_parse_size, &query->job.memory_request,
                         error) &&
           options_value("submitted", given->submitted, parse_unix_time, &query->job.submit,
                         error) &&
           options_value("limit", given->limit, units_parse_duration, &query->job.limit, error) &&
           options_value("elapsed", given->elapsed, units_parse_duration, &query->elapsed, error) &&
           predictor_choose(given->predictor, &query->predictor, error) &&
           predictor_choose_strategies(given->strategies, &query->strategies, error);
}

static bool check(const RunTimeQuery *query, bool has_command, GError **error)
{
    if (query->job.limit <= 0 || query->job.cpus <= 0)
        return error_set(error, ERROR_USAGE, "--limit and --cpus must be above 0");
    if (query->predictor->is_oracle)
        return error_set(error, ERROR_USAGE, "the oracle knows only jobs that have ended");
    if (query->predictor != &predictor_brim && (has_command || query->elapsed > 0))
        return error_set(error, ERROR_USAGE,
                         "only the predictor brim takes a command or --elapsed");
    return true;
}

static bool predict_command(const Home *home, const RunTimeQuery *query, char *const *words,
                            RunTimeResult *result, GError **error)
{
    g_autoptr(Settings) settings = settings_load(error);
    if (!settings)
        return false;
    g_auto(GStrv) command = template_command((const char *const *)words, settings->shell);
    g_autofree char *directory = getcwd(NULL, 0);
    if (!directory)
        return error_system(error, "cannot read the current directory");
    Signature signature =
        signature_of_command((const char *const *)command, directory, caller_file_size);
    return query_command(home, &signature, query, result, error);
}

typedef struct {
    const char *strategy;
    double seconds, reliability, alpha, paa;
    bool chosen;
} StrategyRow;

static void add_strategies(Report *report, const CpsResult *cps)
{
    static const Column columns[] = {COLUMN(StrategyRow, strategy, "STRATEGY", TEXT),
                                     COLUMN(StrategyRow, seconds, "TIME", SECONDS),
                                     COLUMN(StrategyRow, reliability, "R", NUMBER),
                                     COLUMN(StrategyRow, alpha, "ALPHA", NUMBER),
                                     COLUMN(StrategyRow, paa, "PAA", NUMBER),
                                     COLUMN(StrategyRow, chosen, "CHOSEN", FLAG),
                                     {0}};
    report_table(report, "strategies", columns, 0);
    for (Strategy strategy = 0; strategy < STRATEGIES; strategy++) {
        const Assurance *of = &cps->of[strategy];
        if (!isnan(of->seconds))
            report_row(report,
                       &(StrategyRow){strategy_names[strategy], of->seconds, of->reliability,
                                      exp(of->log_alpha), exp(of->log_paa), strategy == cps->best});
    }
}

#define JOB_COLUMN(key, member, heading, style)                                                    \
    {                                                                                              \
        key, heading, AS_##style, offsetof(EarlierJob, job.member)                                 \
    }

static void print_result(const RunTimeResult *result, const RunTimeQuery *query, bool as_json)
{
    static const Column columns[] = {
        JOB_COLUMN("job", id, "JOB", TEXT),
        JOB_COLUMN("user", user, NULL, TEXT),
        COLUMN(EarlierJob, ended, "ENDED", DATE),
        JOB_COLUMN("cpus", cpus, "CPUS", COUNT),
        JOB_COLUMN("limit", limit, "LIMIT", SECONDS),
        JOB_COLUMN("seconds", run, "RAN", SECONDS),
        COLUMN(EarlierJob, suggests, "SUGGESTS", SECONDS),
        COLUMN(EarlierJob, weight, "WEIGHT", SHARE),
        JOB_COLUMN("failed", failed, "FAILED", FLAG),
        JOB_COLUMN("name", name, "NAME", TEXT),
        {0},
    };
    g_autoptr(Report) report = report_new();
    Range range = result->range;
    report_text(report, "predictor", NULL, query->predictor->name);
    report_text(report, NULL, "Time",
                isnan(range.seconds) ? "unknown" : units_duration(range.seconds).text);
    report_number(report, "seconds", NULL, AS_SECONDS, range.seconds);
    report_number(report, "low", NULL, AS_SECONDS, range.low);
    report_number(report, "high", NULL, AS_SECONDS, range.high);
    g_autofree char *span = g_strdup_printf(
        "%s to %s, 9 times in 10", units_duration(range.low).text, units_duration(range.high).text);
    report_text(report, NULL, "Range", range.low < range.high ? span : NULL);
    report_number(report, "remaining", "Left", AS_SECONDS, result->remaining);
    report_text(report, "basis", "Rests on", result->basis);
    if (query->predictor == &predictor_cps)
        add_strategies(report, &result->cps);
    report_table(report, "jobs", columns, JOBS_SHOWN);
    for (guint i = 0; i < result->count; i++)
        report_row(report, &result->jobs[i]);
    report_print(report, as_json);
}

int command_predict(char **argv, GError **error)
{
    g_auto(Given) given = {0};
    const GOptionEntry entries[] = {
        OPTION_VALUE("user", &given.user, "USER", "whose job it is"),
        OPTION_VALUE("name", &given.name, "NAME", "its name"),
        OPTION_VALUE("cpus", &given.cpus, "N", "the processors that it asks for"),
        OPTION_VALUE("mem", &given.memory, "SIZE", "the memory that it asks for"),
        OPTION_VALUE("limit", &given.limit, "TIME", "its time limit"),
        OPTION_VALUE("queue", &given.queue, "LIST",
                     "its queue; for cps, each that holds a replica"),
        OPTION_VALUE("submitted", &given.submitted, "SECONDS",
                     "when it is submitted, as Unix time"),
        OPTION_VALUE("elapsed", &given.elapsed, "TIME", "how long it has run already"),
        OPTION_PREDICTOR(&given.predictor),
        OPTION_VALUE("class", &given.class, "CLASS", "remote or local, for cps"),
        OPTION_STRATEGIES(&given.strategies),
        OPTION_JSON(&given.as_json),
        {0},
    };
    const Usage usage = {
        "predict [OPTION...]\npredict [OPTION...] -- COMMAND [ARGUMENT...]",
        "Say how long a job would take, by the jobs that were imported; or a command,\n"
        "by those that brim has run here. It lists the earlier jobs that this rests on.",
        {entries},
        true};
    g_auto(GStrv) words = options_parse(&usage, argv, error);
    RunTimeQuery query;
    if (!words || !make_query(&given, &query, error) || !check(&query, *words != NULL, error))
        return 0;
    g_autoptr(Home) home = home_open(error);
    g_autoptr(JobStore) jobs = home && !*words ? job_store_new(home) : NULL;
    g_auto(RunTimeResult) result = {0};
    if (jobs ? query_job(jobs, &query, &result, error)
             : home && predict_command(home, &query, words, &result, error))
        print_result(&result, &query, given.as_json);
    return 0;
}
