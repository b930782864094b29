#include "cli/commands.h"
#include "cli/log_study.h"
#include "formats/csv_out.h"
#include "learn/timeline.h"
#include "model/units.h"
#include "replay/accuracy.h"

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

int command_eval_runtime(char **argv, GError **error)
{
    g_auto(LogStudy) own = {0};
    Study *study = &own.study;
    if (!log_study_begin(
            &own, "eval runtime [OPTION...] LOG...",
            "Predict each job of a log at its submission, from the jobs that had ended by\n"
            "then, and score that. Accuracy is the mean of the shorter over the longer of\n"
            "the predicted and the true time.",
            argv, error))
        return 0;
    const JobLog *log = own.workload.log;
    g_autofree Range *ranges = g_new0(Range, log->jobs->len);
    report_table(study->report, "predictors", columns, 0);
    for (guint i = 0; i < own.predictors->len; i++) {
        const Predictor *predictor = own.predictors->pdata[i];
        timeline_play(log, predictor, &own.setup, ranges);
        AccuracyScore score = accuracy_score(log, predictor, ranges);
        study_add_row(study, columns, &score, own.predictors->len == 1);
        if (predictor->is_request || predictor == &predictor_brim)
            report_finding(study->report, "%s within 20%% of the true time for %s of jobs.",
                           predictor->is_request ? "The users' limits are"
                                                 : "brim's predictions are",
                           units_share(score.within_20_percent).text);
    }
    FILE *out = study_out(study, "job,seconds,low,high", error);
    if (out)
        write_ranges(out, log, ranges);
    study_finish(study, error);
    return 0;
}
