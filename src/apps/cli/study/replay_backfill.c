#include <math.h>

#include "apps/cli/commands.h"
#include "apps/cli/predictor_options.h"
#include "apps/cli/study/charts.h"
#include "apps/cli/study/replay_starts.h"
#include "base/units.h"
#include "io/formats/csv_out.h"
#include "io/report/terminal.h"

typedef struct {
    const char *advice;
    const char *predictor;
    const char *by; /* the predictor, as people see it */
    BackfillScore score;
    /* Against no advice, as shares. */
    double mean_wait_change;
    double slowdown_change;
    double max_wait_change;
} Row;

static const Column columns[] = {
    COLUMN(Row, advice, "ADVICE", TEXT),
    COLUMN(Row, predictor, NULL, TEXT),
    COLUMN(Row, by, "BY", TEXT),
    SCORE_COLUMN(Row, "mean_wait", mean_wait, "MEAN WAIT", SECONDS),
    COLUMN(Row, mean_wait_change, "CHANGE", CHANGE),
    SCORE_COLUMN(Row, "slowdown", slowdown, "SLOWDOWN", NUMBER),
    COLUMN(Row, slowdown_change, "CHANGE", CHANGE),
    SCORE_COLUMN(Row, "max_wait", max_wait, "LONGEST WAIT", SECONDS),
    COLUMN(Row, max_wait_change, "CHANGE", CHANGE),
    SCORE_COLUMN(Row, "utilization", utilization, NULL, SHARE),
    {0},
};

typedef struct {
    Row row; /* its advice is NULL if it did not run */
    double step;
    TimeSeries busy;
    TimeSeries waiting;
} Result;

typedef struct {
    LogStudy *own;
    BackfillSetup chosen; /* what the finding and --out are about */
    Result plain;
    Result control;
    Result main;
    double *main_starts;
} Comparison;

static double change_of(double value, double before)
{
    return value == before ? 0 : before > 0 ? value / before - 1 : NAN;
}

static void add_replay(Comparison *all, Advice advice, const Predictor *predictor)
{
    const JobLog *log = all->own->workload.log;
    Report *report = all->own->study.report;
    BackfillSetup setup = all->chosen;
    setup.advice = advice;
    setup.predictor = predictor;
    g_autofree double *starts = g_new0(double, log->jobs->len);
    BackfillScore score = backfilling_replay(log, &setup, starts);
    const BackfillScore *plain =
        advice ? &all->plain.row.score : &(BackfillScore){NAN, NAN, NAN, NAN};
    Result result = {.row = {advice_names[advice], predictor->name,
                             predictor->is_request ? "limits" : predictor->name, score,
                             change_of(score.mean_wait, plain->mean_wait),
                             change_of(score.slowdown, plain->slowdown),
                             change_of(score.max_wait, plain->max_wait)}};
    result.step = backfilling_time_series(log, starts, &result.busy, &result.waiting);
    bool is_chosen = advice == all->chosen.advice;
    bool is_main = is_chosen && (!advice || predictor == all->chosen.predictor);
    study_add_row(&all->own->study, columns, &result.row, is_main);
    g_autofree char *label = g_strdup_printf("%s, by %s", result.row.advice, result.row.by);
    charts_add_bar(report, advice ? label : "no advice", score.mean_wait);
    if (!advice)
        all->plain = result;
    if (is_main) {
        all->main = result;
        all->main_starts = g_steal_pointer(&starts);
    } else if (is_chosen && predictor->is_request) {
        all->control = result;
    }
}

/* With neither named it is every advice by brim, and with only the advice every predictor. */
static void add_replays(Comparison *all, bool is_advice_named)
{
    const LogStudy *own = all->own;
    add_replay(all, ADVICE_NONE, &predictor_request);
    for (Advice advice = ADVICE_NONE + 1; advice < ADVICES; advice++) {
        if (advice != all->chosen.advice && (is_advice_named || own->is_named))
            continue;
        if (own->workload.has_limits)
            add_replay(all, advice, &predictor_request);
        for (guint i = 0; i < own->predictors->len; i++) {
            const Predictor *predictor = own->predictors->pdata[i];
            if (!predictor->is_request && (is_advice_named || predictor == own->main))
                add_replay(all, advice, predictor);
        }
    }
}

static Shown movement(double change)
{
    Shown shown = {"rises"};
    if (fabs(change) < 0.005)
        return (Shown){"stays the same"};
    if (!isnan(change))
        g_snprintf(shown.text, sizeof shown.text, "%s by %.0f%%", change < 0 ? "falls" : "rises",
                   100 * fabs(change));
    return shown;
}

static void tell_finding(const Comparison *all)
{
    static const char *const words[ADVICES] = {NULL, "a head start for short jobs", "time-min",
                                               "both a head start and time-min", "shortest-first"};
    Report *report = all->own->study.report;
    const Row *main = &all->main.row, *control = &all->control.row;
    const BackfillScore *plain = &all->plain.row.score;
    if (!all->chosen.advice || plain->max_wait == 0) {
        report_finding(report, "With no advice, the mean wait is %s, and the longest wait %s.",
                       units_duration(plain->mean_wait).text, units_duration(plain->max_wait).text);
        return;
    }
    report_finding(
        report,
        "With %s and run times by %s, the mean wait %s: it is %s, against %s with no advice.",
        words[all->chosen.advice], log_study_words(all->chosen.predictor),
        movement(main->mean_wait_change).text, units_duration(main->score.mean_wait).text,
        units_duration(plain->mean_wait).text);
    report_finding(report, "%s longest wait %s: it is %s, against %s.",
                   main->max_wait_change >= 0.005 ? "The cost is that the" : "The",
                   movement(main->max_wait_change).text, units_duration(main->score.max_wait).text,
                   units_duration(plain->max_wait).text);
    report_finding(report, "The slowdown, which weighs each wait against the job's run time, %s.",
                   movement(main->slowdown_change).text);
    if (control->advice)
        report_finding(report,
                       "By the users' limits alone, with nothing learned, the mean wait %s and "
                       "the slowdown %s.",
                       movement(control->mean_wait_change).text,
                       movement(control->slowdown_change).text);
    if (all->chosen.advice == ADVICE_SHORTEST_FIRST)
        report_finding(report, "Slurm cannot schedule this way.");
}

static void draw(const Comparison *all)
{
    Report *report = all->own->study.report;
    const Result *results[] = {&all->plain, &all->main};
    const char *names[] = {"no advice", all->main.row.advice};
    size_t count = all->chosen.advice ? 2 : 1;
    charts_begin_time(report, "Jobs that wait", "The lower the line, the shorter the queue.",
                      "Jobs");
    for (size_t i = count; i--;)
        charts_add_time_series(report, names[i], &results[i]->waiting, results[i]->step, false);
    charts_begin_time(report, "Load against capacity",
                      "The same work is done either way, in another order.", "Processors in use");
    for (size_t i = count; i--;)
        charts_add_time_series(report, names[i], &results[i]->busy, results[i]->step, false);
    chart_level(report, "capacity", NAN, all->chosen.machine.processors);
}

static void compare(LogStudy *own, const BackfillSetup *chosen, bool is_advice_named,
                    GError **error)
{
    Study *study = &own->study;
    Comparison all = {own, .chosen = *chosen};
    report_table(study->report, "predictors", columns, 0);
    charts_begin_bars(study->report, "Waiting", "The shorter the bar, the sooner jobs start.",
                      (Axis){"Mean wait", AS_SECONDS, false});
    add_replays(&all, is_advice_named);
    report_number(study->report, NULL, "Busy", AS_SHARE, all.main.row.score.utilization);
    tell_finding(&all);
    draw(&all);
    FILE *out = study_out(study, "job,start", error);
    for (guint i = 0; out && i < own->workload.log->jobs->len; i++) {
        csv_out_text(out, job_log_at(own->workload.log, i)->id);
        csv_out_exact(out, all.main_starts[i]);
        fputc('\n', out);
    }
    g_free(all.main_starts);
}

int command_replay_backfill(char **argv, GError **error)
{
    gboolean eta = false;
    g_autofree char *advice = NULL, *bound = NULL;
    const GOptionEntry entries[] = {
        OPTION_VALUE("advice", &advice, "NAME",
                     "head-start, time-min, both, shortest-first or none"),
        OPTION_MAX_HEAD_START(&bound),
        OPTION_FLAG("eta", 0, &eta, "score the starts that `brim slurm eta` would predict"),
        {0}};
    g_auto(LogStudy) own = {.entries = entries};
    if (!log_study_begin(
            &own, "replay backfill [OPTION...] LOG...",
            "Replay a log as Slurm would schedule it, with and without brim's advice. Each\n"
            "advice is shown beside a control that uses only the users' limits.",
            glossary_backfill, argv, error))
        return 0;
    BackfillSetup setup = {own.main, own.setup, .advice = ADVICE_HEAD_START};
    if (advice)
        setup.advice = (Advice)options_choice("advice", advice, advice_names, ADVICES, error);
    else if (eta || own.main->is_request)
        setup.advice = ADVICE_NONE;
    if (*error || !predictor_choose_head_start(bound, &setup.most_head_start, error))
        return 0;
    if (isnan(setup.machine.processors)) {
        double processors = setup.machine.processors = job_log_peak_cpus(own.workload.log);
        terminal_say(
            "taking the machine to have %s processor%s, the most in use at once; --cpus sets that",
            units_count(processors).text, processors == 1 ? "" : "s");
    }
    Report *report = own.study.report;
    report_number(report, "processors", "Processors", AS_COUNT, setup.machine.processors);
    report_note(report, NOTE_SETTING, "Longest head start", "%s",
                units_duration(setup.most_head_start).text);
    if (eta)
        replay_starts(&own, setup, error);
    else
        compare(&own, &setup, advice != NULL, error);
    study_finish(&own.study, error);
    return 0;
}
