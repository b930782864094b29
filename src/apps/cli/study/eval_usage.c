#include <math.h>

#include "apps/cli/commands.h"
#include "apps/cli/study/charts.h"
#include "apps/cli/study/training_options.h"
#include "base/units.h"
#include "drivers/replay/forecasting.h"
#include "io/formats/csv_out.h"

#define MOST_METHODS 32

typedef struct {
    const char *predictor;
    const char *inputs;
    UsageScore score;
} Row;

static const Column columns[] = {
    COLUMN(Row, predictor, "PREDICTOR", TEXT),
    COLUMN(Row, inputs, "INPUTS", TEXT),
    SCORE_COLUMN(Row, "r2", r2, "EXPLAINED", SHARE),
    SCORE_COLUMN(Row, "r2_h1", r2_by_horizon[0], "1 STEP", SHARE),
    SCORE_COLUMN(Row, "r2_h2", r2_by_horizon[1], "2 STEPS", SHARE),
    SCORE_COLUMN(Row, "r2_h3", r2_by_horizon[2], "3 STEPS", SHARE),
    SCORE_COLUMN(Row, "r2_h4", r2_by_horizon[3], "4 STEPS", SHARE),
    {0},
};

static const Column distribution_columns[] = {
    COLUMN(Row, predictor, "PREDICTOR", TEXT),
    SCORE_COLUMN(Row, "above_p50", above[0], "RISK 50%", SHARE),
    SCORE_COLUMN(Row, "above_p90", above[1], "RISK 10%", SHARE),
    SCORE_COLUMN(Row, "above_p99", above[2], "RISK 1%", SHARE),
    SCORE_COLUMN(Row, "above_p999", above[3], "RISK 0.1%", SHARE),
    SCORE_COLUMN(Row, "log_likelihood", log_likelihood, "FIT", SCORE),
    {0},
};

/* One method, or with no name every method that takes those inputs. */
static GPtrArray *choose(const char *name, const char *inputs, GError **error)
{
    static const char *const sets[] = {"cpu", "latest", "all"};
    const char *names[MOST_METHODS];
    size_t count = 0;
    for (const Method *method = methods; method->name; method++)
        if (method_named(method->name, NULL) == method)
            names[count++] = method->name;
    int named = name ? options_choice("predictor", name, names, count, error) : 0;
    int set = inputs && named >= 0 ? options_choice("inputs", inputs, sets, 3, error) : 0;
    if (named < 0 || set < 0)
        return NULL;
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (const Method *method = methods; method->name && !(name && chosen->len); method++)
        if ((!name || g_str_equal(method->name, names[named])) &&
            (!inputs || g_str_equal(method->inputs, sets[set])))
            g_ptr_array_add(chosen, (void *)method);
    if (chosen->len)
        return g_steal_pointer(&chosen);
    error_set(error, ERROR_USAGE, "only ridge and squares have a choice of --inputs");
    return NULL;
}

static void write_means(FILE *file, const Trace *trace, float (*means)[FORECAST_HORIZONS])
{
    for (const TraceTask *task = trace->tasks; task < trace->tasks + trace->task_count; task++) {
        for (size_t step = 0; step < task->rows; step++) {
            const float *mean = means[task->first + step];
            csv_out_text(file, task->id);
            fprintf(file, ",%zu,%.6g,%.6g,%.6g,%.6g\n", step, mean[0], mean[1], mean[2], mean[3]);
        }
    }
}

/* last is the row that repeats the last value, or NULL. */
static void tell_finding(Report *report, const Row *row, const Row *last)
{
    if (isnan(row->score.r2)) {
        report_finding(report, "The tasks are too short or too steady to say how much of the "
                               "variation in their CPU use a forecast explains.");
        return;
    }
    g_autofree char *beside =
        last && last != row
            ? g_strdup_printf(", where last (which repeats the last value) explains %s",
                              units_share(fmax(last->score.r2, 0)).text)
            : g_strdup("");
    report_finding(report, "%s explains %s of the variation in CPU use 1 to 4 steps ahead%s.",
                   row->predictor, units_share(fmax(row->score.r2, 0)).text, beside);
    if (!isnan(row->score.log_likelihood))
        report_finding(report,
                       "Use passed the bound that it gave for a risk of 1%% in %s of cases.",
                       units_share(row->score.above[2]).text);
}

static void draw(Report *report, const Row *rows, size_t count, const Row *main, double step)
{
    charts_begin_time(report, "Load and its forecast",
                      "All tasks together. The forecast is one step ahead, and lacks the tasks "
                      "that had yet to start.",
                      "Cores");
    charts_add_time_series(report, main->predictor, &main->score.expected, step, false);
    charts_add_time_series(report, "used", &main->score.used, step, false);
    charts_begin_pairs(report, "Each dot is one step of a task, of up to 1,000 drawn at random.",
                       AS_NUMBER, "Forecast cores", "Actual cores");
    charts_add_pairs(report, main->predictor, &main->score.pairs);
    charts_begin_calibration(report, "Use passed the bound");
    for (const Row *row = rows; row < rows + count; row++)
        for (size_t i = 0; i < FORECASTING_LEVELS; i++)
            charts_add_point(report, row->predictor, forecasting_levels[i], row->score.above[i],
                             NULL);
    charts_begin_bars(report, "Variation explained",
                      "The longer the bar, the better the forecasts.",
                      (Axis){"Explained", AS_SHARE, false});
    for (const Row *row = rows; row < rows + count; row++) {
        g_autofree char *name = g_strdup_printf("%s, %s", row->predictor, row->inputs);
        charts_add_bar(report, name, row->score.r2);
    }
}

static void report_rows(Study *study, const Row *rows, size_t count, double step)
{
    const Row *main = rows, *last = NULL;
    for (size_t i = 0; i < count; i++) {
        main = g_str_equal(rows[i].predictor, "brim") ? &rows[i] : main;
        last = g_str_equal(rows[i].predictor, "last") ? &rows[i] : last;
    }
    tell_finding(study->report, main, last);
    draw(study->report, rows, count, main, step);
    report_table(study->report, "predictors", columns, 0);
    report_caption(study->report, "The variation that is explained, in all and by how far ahead:");
    for (size_t i = 0; i < count; i++)
        study_add_row(study, columns, &rows[i], count == 1);
    report_table(study->report, "distributions", distribution_columns, 0);
    report_caption(study->report, "How often use passed the bound that was given for each risk:");
    for (size_t i = 0; i < count; i++)
        if (!isnan(rows[i].score.log_likelihood))
            study_add_row(study, distribution_columns, &rows[i], count == 1);
}

int command_eval_usage(char **argv, GError **error)
{
    g_auto(Study) study = {0};
    g_auto(TraceOptions) options;
    g_auto(TrainingOptions) training_options;
    trace_options_init(&options);
    training_options_init(&training_options);
    g_autofree char *name = NULL, *inputs = NULL;
    const GOptionEntry entries[] = {
        OPTION_VALUE("predictor", &name, "NAME",
                     "last, mean, window, ar, ridge, net, squares or brim"),
        OPTION_VALUE("inputs", &inputs, "SET", "for ridge and squares: cpu, latest or all"),
        {0},
    };
    const Usage usage = {
        "eval usage [OPTION...] TRACE...",
        "Forecast each task's CPU use 1 to 4 steps ahead, from the rows up to then,\n"
        "and score how much of its variation that explains. Use counts as a share of the\n"
        "task's request, and as 0 once it has ended.",
        {entries, training_options.entries, options.entries},
        false};
    if (!study_begin(&study, &usage, glossary_usage, argv, error) ||
        !study_check_out(&study, "predictor", name, error))
        return 0;
    g_autoptr(GPtrArray) chosen = choose(name, inputs, error);
    g_autoptr(Trace) trace =
        chosen ? trace_options_read(&options, study.paths, 0, &study, error) : NULL;
    if (!trace || !training_options_read(&training_options, trace, &options, &study, error))
        return 0;
    trace_report(trace, study.report);
    g_autofree void *means = study.out ? g_new(float, trace->row_count *FORECAST_HORIZONS) : NULL;
    g_autofree Row *rows = g_new0(Row, chosen->len);
    for (guint i = 0; i < chosen->len; i++) {
        const Method *method = chosen->pdata[i];
        g_autoptr(UsageLearner) learner =
            training_options_usage_learner(&training_options, method, false);
        rows[i] = (Row){method->name, method->inputs,
                        forecasting_score(trace, &training_options.series, learner, means)};
    }
    report_rows(&study, rows, chosen->len, trace->step);
    FILE *out = study_out(&study, "task,step,h1,h2,h3,h4", error);
    if (out && means)
        write_means(out, trace, means);
    study_finish(&study, error);
    return 0;
}
