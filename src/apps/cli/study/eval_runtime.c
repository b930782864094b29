#include <math.h>

#include "apps/cli/commands.h"
#include "apps/cli/study/charts.h"
#include "apps/cli/study/log_study.h"
#include "base/units.h"
#include "drivers/learn/timeline.h"
#include "drivers/replay/accuracy.h"
#include "io/formats/csv_out.h"

/* The calibration chart leaves out smaller groups. A judgement: they expect under 3 misses a
 * side. */
#define LEAST_OCTAVE_JOBS 50

static const Column columns[] = {
    COLUMN(AccuracyScore, predictor, "PREDICTOR", TEXT),
    COLUMN(AccuracyScore, within_20_percent, "WITHIN 20%", SHARE),
    COLUMN(AccuracyScore, accuracy, "ACCURACY", SHARE),
    COLUMN(AccuracyScore, too_short, "RAN LONGER", SHARE),
    COLUMN(AccuracyScore, below_low, "BEFORE RANGE", SHARE),
    COLUMN(AccuracyScore, above_high, "AFTER RANGE", SHARE),
    COLUMN(AccuracyScore, range_ratio, "RANGE WIDTH", NUMBER),
    COLUMN(AccuracyScore, mean_log_width, NULL, NUMBER),
    {0},
};

static void write_ranges(FILE *file, const JobLog *log, const Range *ranges)
{
    for (guint i = 0; i < log->jobs->len; i++) {
        csv_out_text(file, job_log_at(log, i)->id);
        fprintf(file, ",%.7g,%.7g,%.7g\n", ranges[i].seconds, ranges[i].low, ranges[i].high);
    }
}

typedef struct {
    AccuracyScore score;
    Pairs pairs;
    Octave octaves[ACCURACY_OCTAVES];
} RuntimeScores;

static void tell_finding(const LogStudy *own, const RuntimeScores *main,
                         const RuntimeScores *limits)
{
    Report *report = own->study.report;
    bool has_limits = limits->pairs.count > 0;
    g_autofree char *beside = g_strdup_printf(", where request (the users' own limits) gets %s",
                                              units_share(limits->score.within_20_percent).text);
    report_finding(report, "%s gets %s of run times right to within 20%%%s.", own->main->name,
                   units_share(main->score.within_20_percent).text, has_limits ? beside : "");
    report_finding(report, "%s of jobs ran longer than it predicted.",
                   units_share(main->score.too_short).text);
    if (!isnan(main->score.below_low))
        report_finding(report, "Its ranges, which should hold 90%% of jobs, hold %s.",
                       units_share(1 - main->score.below_low - main->score.above_high).text);
}

static void draw_calibration(Report *report, const Octave *octaves)
{
    chart_begin(
        report, "Were the ranges kept?", "A range should miss 5% of the jobs on either side.",
        (Axis){"Predicted run time", AS_SECONDS, true}, (Axis){"Share of jobs", AS_SHARE, false});
    chart_level(report, "as stated", NAN, 0.05);
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < ACCURACY_OCTAVES; i++)
            if (octaves[i].jobs >= LEAST_OCTAVE_JOBS)
                charts_add_point(
                    report, side ? "after range" : "before range", exp2(i),
                    (side ? octaves[i].above_high : octaves[i].below_low) / octaves[i].jobs, NULL);
}

int command_eval_runtime(char **argv, GError **error)
{
    g_auto(LogStudy) own = {0};
    Study *study = &own.study;
    if (!log_study_begin(
            &own, "eval runtime [OPTION...] LOG...",
            "Predict each job of a log at its submission, from the jobs that had ended by\n"
            "then, and score that. Accuracy is the mean of the shorter over the longer of\n"
            "the predicted and the true time.",
            glossary_runtime, argv, error))
        return 0;
    const JobLog *log = own.workload.log;
    g_autofree Range *ranges = g_new0(Range, log->jobs->len);
    RuntimeScores main = {0}, limits = {0};
    report_table(study->report, "predictors", columns, 0);
    charts_begin_bars(study->report, "Within 20%",
                      "The longer the bar, the more run times it got right.",
                      (Axis){"Jobs within 20%", AS_SHARE, false});
    for (guint i = 0; i < own.predictors->len; i++) {
        const Predictor *predictor = own.predictors->pdata[i];
        timeline_play(log, predictor, &own.setup, ranges);
        AccuracyScore score = accuracy_score(log, predictor, ranges);
        study_add_row(study, columns, &score, own.predictors->len == 1);
        charts_add_bar(study->report, predictor->name, score.within_20_percent);
        RuntimeScores *kept = predictor == own.main   ? &main
                              : predictor->is_request ? &limits
                                                      : NULL;
        if (kept) {
            kept->score = score;
            accuracy_details(log, ranges, &kept->pairs, kept->octaves);
        }
    }
    tell_finding(&own, &main, &limits);
    charts_begin_pairs(study->report,
                       "Each dot is a job, of up to 1,000 drawn at random. Below the line, it "
                       "ended sooner than predicted.",
                       AS_SECONDS, "Predicted run time", "Actual run time");
    charts_add_pairs(study->report, own.main->name, &main.pairs);
    charts_add_pairs(study->report, predictor_request.name, &limits.pairs);
    if (!isnan(main.score.below_low))
        draw_calibration(study->report, main.octaves);
    FILE *out = study_out(study, "job,seconds,low,high", error);
    if (out)
        write_ranges(out, log, ranges);
    study_finish(study, error);
    return 0;
}
