/* `eval memory` and `eval limits`: what advised requests would have saved, and at what cost. */

#include <math.h>

#include "apps/cli/commands.h"
#include "apps/cli/study/charts.h"
#include "apps/cli/study/rule_options.h"
#include "apps/cli/study/study.h"
#include "base/units.h"
#include "drivers/replay/sizing.h"
#include "drivers/replay/workload.h"
#include "io/formats/csv_out.h"
#include "io/formats/text.h"

#define MOST_RULES 8

typedef struct {
    const char *predictor;
    double risk;
    const char *verdict;
    RiskTest test;
    SizingScore score;
} Row;

#define FAILURE_COLUMNS                                                                            \
    SCORE_COLUMN(Row, "failures", failures, "JOBS KILLED", SHARE),                                 \
        SCORE_COLUMN(Row, "failures_by_use", failures_by_use, "WORK KILLED", SHARE),               \
        COLUMN(Row, risk, "RISK", SHARE),                                                          \
    {                                                                                              \
        "promise", "RISK WAS", AS_TEXT, offsetof(Row, verdict)                                     \
    }

static const Column memory_columns[] = {
    COLUMN(Row, predictor, "PREDICTOR", TEXT),
    SCORE_COLUMN(Row, "saving", saving, "SAVED", SHARE),
    FAILURE_COLUMNS,
    SCORE_COLUMN(Row, "waste", waste, "WASTE LEFT", SHARE),
    SCORE_COLUMN(Row, "efficiency", efficiency, NULL, SHARE),
    {0},
};

static const Column limit_columns[] = {
    COLUMN(Row, predictor, "PREDICTOR", TEXT),
    SCORE_COLUMN(Row, "saving", saving, "SAVED", SHARE),
    FAILURE_COLUMNS,
    SCORE_COLUMN(Row, "efficiency", efficiency, NULL, SHARE),
    {0},
};

/* How the two commands differ. */
typedef struct {
    Sized sized;
    const char *form;
    const char *about;
    const char *choices;
    const Term *glossary;
    const Column *columns;
    const char *header;
    Axis given;
    Axis used;
    double unit;          /* of those axes */
    const char *resource; /* as in "too little memory" */
    const char *requests;
    const char *whole; /* of which the saving is a share */
} Subject;

static const Subject memory = {
    SIZED_MEMORY,
    "eval memory [OPTION...] LOG...",
    "Give each job of a log its memory when it is submitted, from the jobs that had\n"
    "ended by then, and count what that saves and how many jobs get too little. Such\n"
    "a job is killed halfway, and tries again with twice as much.",
    "request, max, percentile, regression or brim",
    glossary_memory,
    memory_columns,
    "job,memory",
    {"Given, GiB", AS_NUMBER, true},
    {"Used, GiB", AS_NUMBER, true},
    0x1p30,
    "memory",
    "memory requests",
    "the memory that jobs held",
};

static const Subject limits = {
    SIZED_LIMIT,
    "eval limits [OPTION...] LOG...",
    "Give each job of a log its time limit when it is submitted, from the jobs that\n"
    "had ended by then, and count what that saves and how many jobs it stops sooner\n"
    "than their own limits did.",
    "request, half, max, percentile, regression or brim",
    glossary_limits,
    limit_columns,
    "job,limit",
    {"Given", AS_SECONDS, true},
    {"Used", AS_SECONDS, true},
    1,
    "time",
    "time limits",
    "the core-hours that jobs requested",
};

static bool choose(const Subject *subject, const char *name, const SizingRule **rules,
                   size_t *count, GError **error)
{
    const char *names[MOST_RULES];
    *count = 0;
    for (const SizingRule *rule = sizing_rules; rule->name; rule++) {
        names[*count] = rule->name;
        rules[*count] = rule;
        *count += subject->sized == SIZED_LIMIT || !rule->is_for_limits_only;
    }
    int named = name ? options_choice("predictor", name, names, *count, error) : 0;
    if (name && named >= 0) {
        rules[0] = rules[named];
        *count = 1;
    }
    return named >= 0;
}

static Row score_rule(const JobLog *log, Sized sized, const SizingRule *rule, double risk,
                      double *given)
{
    sizing_play(log, sized, rule, risk, given);
    Row row = {rule->name, risk, .score = sizing_score(log, sized, given, risk)};
    if (!isnan(risk)) {
        row.test = risk_test(risk, row.score.runs, 1);
        row.verdict = risk_outcome_name(row.test.outcome);
    }
    return row;
}

/* A sentence without its stop. */
static char *describe_saving(const Subject *subject, const Row *row, bool is_request)
{
    double saving = row->score.saving;
    if (is_request)
        return g_strdup_printf("Jobs used %s of %s", units_share(row->score.efficiency).text,
                               subject->whole);
    if (isnan(saving))
        return g_strdup_printf("The log has no %s to save on", subject->requests);
    return g_strdup_printf("Setting %s by %s would have %s %s %s %s", subject->requests,
                           row->predictor, saving >= 0 ? "saved" : "added",
                           units_share(fabs(saving)).text, saving >= 0 ? "of" : "to",
                           subject->whole);
}

static void tell_finding(Report *report, const Subject *subject, const Row *main, const Row *asked)
{
    const SizingScore *score = &main->score;
    bool is_request = main->predictor == asked->predictor;
    Shown risk = units_share(main->risk);
    g_autofree char *saving = describe_saving(subject, main, is_request);
    if (main->verdict && main->test.outcome == RISK_BROKEN)
        report_finding(report, "The risk of %s was broken.", risk.text);
    if (main->verdict && main->test.outcome == RISK_CLOSE)
        report_finding(report, "%s, but the risk of %s was passed, which could be chance.", saving,
                       risk.text);
    else if (main->verdict && main->test.outcome == RISK_TOO_SHORT)
        report_finding(report,
                       "%s, but the risk of %s cannot be judged on so few jobs. A verdict would "
                       "take about %s jobs.",
                       saving, risk.text,
                       units_count(100 * ceil(main->test.needed_trials / 100)).text);
    else
        report_finding(report, "%s.", saving);
    if (score->failures > 0)
        report_finding(report,
                       "Too little %s would have killed %s of the jobs, with %s of the work.",
                       subject->resource, units_share(score->failures).text,
                       units_share(score->failures_by_use).text);
    else
        report_finding(report, "No job would have been killed for too little %s.",
                       subject->resource);
    if (!is_request && asked->score.failures > 0)
        report_finding(report, "Their own requests were too little for %s of the jobs.",
                       units_share(asked->score.failures).text);
    if (main->verdict && main->test.outcome == RISK_KEPT)
        report_finding(report, "The risk of %s was kept.", risk.text);
}

static void add_jobs(Report *report, const Row *row, double unit)
{
    const Pairs *pairs = &row->score.pairs;
    chart_series(report, row->predictor, MARK_CLOUD);
    for (const Pair *pair = pairs->at; pair < pairs->at + pairs->count; pair++)
        chart_point(report, (Point){pair->predicted / unit, .y = pair->actual / unit});
}

static void draw(Report *report, const Subject *subject, const GArray *rows, const Row *main,
                 const Row *asked)
{
    const Row *all = (const Row *)rows->data, *end = all + rows->len;
    chart_begin(report, "Saved against jobs killed", "Higher and further left is better.",
                (Axis){"Jobs killed", AS_SHARE, false}, (Axis){"Saved", AS_SHARE, false});
    for (const Row *row = all; row < end; row++)
        if (!isnan(row->score.saving))
            charts_add_point(report, row->predictor, row->score.failures, row->score.saving,
                             isnan(row->risk) ? NULL : units_share(row->risk).text);
    chart_level(report, "stated risk", main->risk, NAN);
    chart_begin(report, "Given against used",
                "Each dot is a job, of up to 1,000 drawn at random. Above the line, it would have "
                "been killed. The further below the line, the more it left unused.",
                subject->given, subject->used);
    chart_series(report, "exactly right", MARK_DIAGONAL);
    add_jobs(report, main, subject->unit);
    if (main->predictor != asked->predictor)
        add_jobs(report, asked, subject->unit);
}

static void write_sizes(FILE *file, const JobLog *log, const double *given)
{
    for (guint i = 0; i < log->jobs->len; i++) {
        csv_out_text(file, job_log_at(log, i)->id);
        csv_out_exact(file, ceil(given[i]));
        fputc('\n', file);
    }
}

/* given gets the sizes of the last row. */
static bool report_rules(Study *study, const Subject *subject, const JobLog *log,
                         const SizingRule *const *rules, size_t count, const RuleOptions *options,
                         double *given)
{
    Row asked = score_rule(log, subject->sized, &sizing_rules[0], NAN, given);
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(Row));
    guint main = 0;
    for (size_t i = 0; i < count; i++) {
        main = rows->len;
        report_note(study->report, NOTE_TERM, rules[i]->name, "%s", rules[i]->about);
        for (size_t r = 0; r < (rules[i]->size ? 1 : options->risk_count); r++) {
            Row row = score_rule(log, subject->sized, rules[i],
                                 rules[i]->size ? NAN : options->risks[r], given);
            g_array_append_val(rows, row);
        }
    }
    const Row *all = (const Row *)rows->data;
    if (!(all[main].score.jobs > 0))
        return false;
    tell_finding(study->report, subject, &all[main], &asked);
    draw(study->report, subject, rows, &all[main], &asked);
    report_number(study->report, "jobs", "Jobs", AS_COUNT, all[main].score.jobs);
    report_table(study->report, "predictors", subject->columns, 0);
    for (guint i = 0; i < rows->len; i++)
        study_add_row(study, subject->columns, &all[i], rows->len == 1);
    rule_options_note(options, NULL, study->report);
    return true;
}

static int evaluate(const Subject *subject, char **argv, GError **error)
{
    g_auto(Study) study = {0};
    g_auto(Workload) workload = {0};
    g_auto(RuleOptions) options;
    rule_options_init(&options);
    g_autofree char *name = NULL;
    const GOptionEntry entries[] = {
        OPTION_VALUE("predictor", &name, "NAME", subject->choices),
        OPTION_VALUE("risk", &options.texts[0], "R,...",
                     "the share of jobs that may be killed (1%)"),
        {0},
    };
    const SizingRule *rules[MOST_RULES];
    size_t count;
    if (!study_begin(&study, &(Usage){subject->form, subject->about, {entries}, false},
                     subject->glossary, argv, error) ||
        !study_check_out(&study, "predictor", name, error) ||
        !rule_options_parse(&options, study.out, error) ||
        !choose(subject, name, rules, &count, error))
        return 0;
    Reading *reading = &study.input.reading;
    if (!(subject->sized == SIZED_LIMIT
              ? workload_read(&workload, study.paths, NAN, reading, error)
              : workload_read_all(&workload, study.paths, reading, error))) {
        input_tell_skips(reading, NULL);
        return 0;
    }
    g_autofree double *given = g_new(double, workload.log->jobs->len);
    if (!report_rules(&study, subject, workload.log, rules, count, &options, given))
        return error_set(error, ERROR_USAGE,
                         "%s has nothing to score: that takes jobs whose use of %s is known, "
                         "and their requests or earlier jobs of their kind",
                         text_name(*study.paths), subject->resource);
    FILE *out = study_out(&study, subject->header, error);
    if (out)
        write_sizes(out, workload.log, given);
    study_finish(&study, error);
    return 0;
}

int command_eval_memory(char **argv, GError **error)
{
    return evaluate(&memory, argv, error);
}

int command_eval_limits(char **argv, GError **error)
{
    return evaluate(&limits, argv, error);
}
