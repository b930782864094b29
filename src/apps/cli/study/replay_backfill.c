#include <math.h>

#include "apps/cli/commands.h"
#include "apps/cli/study/charts.h"
#include "apps/cli/study/log_study.h"
#include "base/units.h"
#include "drivers/replay/backfilling.h"
#include "io/formats/csv_out.h"
#include "io/report/terminal.h"

static const Column columns[] = {
    COLUMN(BackfillScore, predictor, "PREDICTOR", TEXT),
    COLUMN(BackfillScore, slowdown, "SLOWDOWN", NUMBER),
    COLUMN(BackfillScore, mean_wait, "MEAN WAIT", SECONDS),
    COLUMN(BackfillScore, max_wait, "LONGEST WAIT", SECONDS),
    COLUMN(BackfillScore, utilization, "UTILIZATION", SCORE),
    {0},
};

static void write_starts(FILE *file, const JobLog *log, const double *starts)
{
    for (guint i = 0; i < log->jobs->len; i++) {
        csv_out_text(file, job_log_at(log, i)->id);
        csv_out_exact(file, starts[i]);
        fputc('\n', file);
    }
}

typedef struct {
    BackfillScore score; /* its predictor is NULL if it did not run */
    double step;
    TimeSeries busy;
    TimeSeries waiting;
} Result;

static void tell_finding(const LogStudy *own, const BackfillScore *main,
                         const BackfillScore *limits)
{
    Report *report = own->study.report;
    g_autofree char *beside = limits->predictor
                                  ? g_strdup_printf(", against %s by the users' limits",
                                                    units_duration(limits->mean_wait).text)
                                  : g_strdup("");
    report_finding(report, "With run times by %s, jobs wait %s on average%s.",
                   log_study_words(own->main), units_duration(main->mean_wait).text, beside);
    if (limits->predictor)
        report_finding(report,
                       "The slowdown is %.1f against %.1f, and the longest wait %s against %s.",
                       main->slowdown, limits->slowdown, units_duration(main->max_wait).text,
                       units_duration(limits->max_wait).text);
    else
        report_finding(report, "The slowdown is %.1f.", main->slowdown);
}

static void draw(const LogStudy *own, const Result *main, const Result *limits)
{
    Report *report = own->study.report;
    charts_begin_time(report, "Jobs that wait", "The lower the line, the shorter the queue.",
                      "Jobs");
    charts_add_time_series(report, own->main->name, &main->waiting, main->step, false);
    charts_add_time_series(report, predictor_request.name, &limits->waiting, limits->step, false);
    charts_begin_time(report, "Load against capacity",
                      "The same work is done either way, in another order.", "Processors in use");
    charts_add_time_series(report, own->main->name, &main->busy, main->step, false);
    charts_add_time_series(report, predictor_request.name, &limits->busy, limits->step, false);
    chart_level(report, "capacity", NAN, own->setup.processors);
}

int command_replay_backfill(char **argv, GError **error)
{
    g_auto(LogStudy) own = {0};
    Study *study = &own.study;
    if (!log_study_begin(
            &own, "replay backfill [OPTION...] LOG...",
            "Replay a log under EASY backfilling, with each predictor's estimates. Slowdown\n"
            "is the mean of (wait + run) / run, where a run counts as 10 s at least.",
            glossary_backfill, argv, error))
        return 0;
    const JobLog *log = own.workload.log;
    if (isnan(own.setup.processors)) {
        own.setup.processors = job_log_peak_cpus(log);
        terminal_say(
            "taking the machine to have %s processor%s, the most in use at once; --cpus sets that",
            units_count(own.setup.processors).text, own.setup.processors == 1 ? "" : "s");
    }
    report_number(study->report, "processors", "Processors", AS_COUNT, own.setup.processors);
    g_autofree double *starts = g_new0(double, log->jobs->len);
    Result main = {0}, limits = {0};
    report_table(study->report, "predictors", columns, 0);
    charts_begin_bars(study->report, "Waiting", "The shorter the bar, the sooner jobs start.",
                      (Axis){"Mean wait", AS_SECONDS, false});
    for (guint i = 0; i < own.predictors->len; i++) {
        const Predictor *predictor = own.predictors->pdata[i];
        BackfillScore score = backfilling_replay(log, predictor, &own.setup, starts);
        study_add_row(study, columns, &score, own.predictors->len == 1);
        charts_add_bar(study->report, predictor->name, score.mean_wait);
        Result *kept = predictor == own.main ? &main : predictor->is_request ? &limits : NULL;
        if (kept) {
            kept->score = score;
            kept->step = backfilling_time_series(log, starts, &kept->busy, &kept->waiting);
        }
    }
    tell_finding(&own, &main.score, &limits.score);
    draw(&own, &main, &limits);
    FILE *out = study_out(study, "job,start", error);
    if (out)
        write_starts(out, log, starts);
    study_finish(study, error);
    return 0;
}
