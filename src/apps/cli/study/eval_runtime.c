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
    COLUMN(AccuracyScore, accuracy, "ACCURACY", SCORE),
    COLUMN(AccuracyScore, within_20_percent, "WITHIN 20%", SHARE),
    COLUMN(AccuracyScore, too_short, "TOO SHORT", SHARE),
    COLUMN(AccuracyScore, below_low, "BELOW LOW", SHARE),
    COLUMN(AccuracyScore, above_high, "ABOVE HIGH", SHARE),
    COLUMN(AccuracyScore, mean_log_width, "LOG WIDTH", NUMBER),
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
    g_autofree char *beside =
        limits->pairs.count ? g_strdup_printf(", and by the users' limits for %s",
                                              units_share(limits->score.within_20_percent).text)
                            : g_strdup("");
    report_finding(
        own->study.report, "Run times by %s are within 20%% of the truth for %s of jobs%s.",
        log_study_words(own->main), units_share(main->score.within_20_percent).text, beside);
    if (!isnan(main->score.below_low))
        report_finding(own->study.report, "Its ranges, which should hold 90%% of them, hold %s.",
                       units_share(1 - main->score.below_low - main->score.above_high).text);
}

static void draw_calibration(Report *report, const Octave *octaves)
{
    chart_begin(report, "Calibration", "A range should miss 5% of the jobs on either side.",
                (Axis){"Predicted run time", AS_SECONDS, true},
                (Axis){"Share of jobs", AS_SHARE, false});
    chart_level(report, "as stated", NAN, 0.05);
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < ACCURACY_OCTAVES; i++)
            if (octaves[i].jobs >= LEAST_OCTAVE_JOBS)
                charts_add_point(
                    report, side ? "ended after the range" : "ended before the range", exp2(i),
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
    charts_begin_bars(study->report, "Accuracy", "The longer the bar, the nearer the truth.",
                      (Axis){"Accuracy", AS_SCORE, false});
    for (guint i = 0; i < own.predictors->len; i++) {
        const Predictor *predictor = own.predictors->pdata[i];
        timeline_play(log, predictor, &own.setup, ranges);
        AccuracyScore score = accuracy_score(log, predictor, ranges);
        study_add_row(study, columns, &score, own.predictors->len == 1);
        charts_add_bar(study->report, predictor->name, score.accuracy);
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
