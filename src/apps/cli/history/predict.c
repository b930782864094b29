#include <math.h>
#include <unistd.h>

#include "apps/cli/commands.h"
#include "apps/cli/predictor_options.h"
#include "base/units.h"
#include "drivers/learn/inquiry.h"
#include "io/formats/settings.h"
#include "io/formats/template.h"
#include "io/host/caller.h"
#include "io/report/report.h"

#define WITNESSES_SHOWN 8

typedef struct {
    char *user, *name, *cpus, *limit, *queue, *class, *elapsed, *predictor, *strategies;
    gboolean as_json;
    char **replicas;
} Given;

static void given_clear(Given *given)
{
    char *texts[] = {given->user,  given->name,    given->cpus,      given->limit,     given->queue,
                     given->class, given->elapsed, given->predictor, given->strategies};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(given->replicas);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Given, given_clear)

static bool make_inquiry(Given *given, Inquiry *inquiry, GError **error)
{
    *inquiry = (Inquiry){
        .job = logged_blank(), .predictor = &predictor_brim, .strategies = STRATEGIES_ALL};
    inquiry->job.user = given->user;
    inquiry->job.name = given->name ? given->name : "";
    if (given->queue && *given->queue) {
        inquiry->replicas = given->replicas = g_strsplit(given->queue, ",", -1);
        inquiry->job.queue = *given->replicas;
        if (g_strv_length(given->replicas) > INQUIRY_MOST_REPLICAS)
            return error_set(error, ERROR_USAGE, "--queue takes at most %d queues",
                             INQUIRY_MOST_REPLICAS);
    }
    int class = given->class ? options_choice("class", given->class,
                                              (const char *const[]){"remote", "local"}, 2, error)
                             : 0;
    inquiry->job.is_local = class == 1;
    return class >= 0 &&
           options_value("cpus", given->cpus, units_parse_cores, &inquiry->job.cpus, error) &&
           options_value("limit", given->limit, units_parse_duration, &inquiry->job.limit, error) &&
           options_value("elapsed", given->elapsed, units_parse_duration, &inquiry->elapsed,
                         error) &&
           predictor_choose(given->predictor, &inquiry->predictor, error) &&
           predictor_choose_strategies(given->strategies, &inquiry->strategies, error);
}

static bool check(const Inquiry *inquiry, bool has_command, GError **error)
{
    if (inquiry->job.limit <= 0 || inquiry->job.cpus <= 0)
        return error_set(error, ERROR_USAGE, "--limit and --cpus must be above 0");
    if (inquiry->predictor->is_oracle)
        return error_set(error, ERROR_USAGE, "the oracle knows only jobs that have ended");
    if (inquiry->predictor != &predictor_brim && (has_command || inquiry->elapsed > 0))
        return error_set(error, ERROR_USAGE,
                         "only the predictor brim takes a command or --elapsed");
    return true;
}

static bool ask(const Inquiry *inquiry, char *const *words, Answer *answer, GError **error)
{
    g_autoptr(Home) home = check(inquiry, *words != NULL, error) ? home_open(error) : NULL;
    if (!home || !*words)
        return home && inquiry_of_job(home, inquiry, answer, error);
    g_autoptr(Settings) settings = settings_load(error);
    if (!settings)
        return false;
    g_auto(GStrv) command = template_command((const char *const *)words, settings->shell);
    g_autofree char *directory = getcwd(NULL, 0);
    if (!directory)
        return error_system(error, "cannot read the current directory");
    Signature signature =
        signature_of_command((const char *const *)command, directory, caller_file_size);
    return inquiry_of_command(home, &signature, inquiry, answer, error);
}

typedef struct {
    const char *strategy;
    double seconds, reliability, alpha, paa;
    bool chosen;
} StrategyRow;

static void add_strategies(Report *report, const CpsAnswer *cps)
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

static void print_answer(const Answer *answer, const Inquiry *inquiry, bool as_json)
{
    static const Column columns[] = {COLUMN(Witness, job, "JOB", TEXT),
                                     COLUMN(Witness, user, NULL, TEXT),
                                     COLUMN(Witness, ended, "ENDED", DATE),
                                     COLUMN(Witness, cpus, "CPUS", COUNT),
                                     COLUMN(Witness, limit, "LIMIT", SECONDS),
                                     COLUMN(Witness, seconds, "RAN", SECONDS),
                                     COLUMN(Witness, suggests, "SUGGESTS", SECONDS),
                                     COLUMN(Witness, weight, "WEIGHT", SHARE),
                                     COLUMN(Witness, failed, "FAILED", FLAG),
                                     COLUMN(Witness, name, "NAME", TEXT),
                                     {0}};
    g_autoptr(Report) report = report_new();
    Range range = answer->range;
    report_text(report, "predictor", NULL, inquiry->predictor->name);
    report_text(report, NULL, "Time",
                isnan(range.seconds) ? "unknown" : units_duration(range.seconds).text);
    report_number(report, "seconds", NULL, AS_SECONDS, range.seconds);
    report_number(report, "low", NULL, AS_SECONDS, range.low);
    report_number(report, "high", NULL, AS_SECONDS, range.high);
    g_autofree char *span = g_strdup_printf(
        "%s to %s, 9 times in 10", units_duration(range.low).text, units_duration(range.high).text);
    report_text(report, NULL, "Range", range.low < range.high ? span : NULL);
    report_number(report, "remaining", "Left", AS_SECONDS, answer->remaining);
    report_text(report, "basis", "Rests on", answer->basis);
    if (inquiry->predictor == &predictor_cps)
        add_strategies(report, &answer->cps);
    report_table(report, "jobs", columns, WITNESSES_SHOWN);
    for (guint i = 0; i < answer->witnesses->len; i++)
        report_row(report, &g_array_index(answer->witnesses, Witness, i));
    report_print(report, as_json);
}

int command_predict(char **argv, GError **error)
{
    g_auto(Given) given = {0};
    const GOptionEntry entries[] = {
        OPTION_VALUE("user", &given.user, "USER", "whose job it is"),
        OPTION_VALUE("name", &given.name, "NAME", "its name"),
        OPTION_VALUE("cpus", &given.cpus, "N", "the processors that it asks for"),
        OPTION_VALUE("limit", &given.limit, "TIME", "its time limit"),
        OPTION_VALUE("queue", &given.queue, "LIST",
                     "its queue; for cps, each that holds a replica"),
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
    Inquiry inquiry;
    g_auto(Answer) answer = {0};
    if (words && make_inquiry(&given, &inquiry, error) && ask(&inquiry, words, &answer, error))
        print_answer(&answer, &inquiry, given.as_json);
    return 0;
}
