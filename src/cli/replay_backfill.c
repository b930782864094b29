#include <math.h>

#include "cli/commands.h"
#include "cli/log_study.h"
#include "formats/csv_out.h"
#include "model/units.h"
#include "replay/backfilling.h"
#include "report/terminal.h"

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

int command_replay_backfill(char **argv, GError **error)
{
    g_auto(LogStudy) own = {0};
    Study *study = &own.study;
    if (!log_study_begin(
            &own, "replay backfill [OPTION...] LOG...",
            "Replay a log under EASY backfilling, with each predictor's estimates. Slowdown\n"
            "is the mean of (wait + run) / run, where a run counts as 10 s at least.",
            argv, error))
        return 0;
    const JobLog *log = own.workload.log;
    if (isnan(own.setup.processors)) {
        own.setup.processors = job_log_peak_cpus(log);
        terminal_say(
            "taking the machine to have %s processors, the most in use at once; --cpus sets that",
            units_count(own.setup.processors).text);
    }
    report_number(study->report, "processors", "Processors", AS_COUNT, own.setup.processors);
    g_autofree double *starts = g_new0(double, log->jobs->len);
    report_table(study->report, "predictors", columns, 0);
    for (guint i = 0; i < own.predictors->len; i++) {
        const Predictor *predictor = own.predictors->pdata[i];
        BackfillScore score = backfilling_replay(log, predictor, &own.setup, starts);
        study_add_row(study, columns, &score, own.predictors->len == 1);
        if (predictor->is_request || predictor == &predictor_brim)
            report_finding(study->report,
                           "By %s, jobs wait %s on average, with a slowdown of %.1f.",
                           predictor->is_request ? "the users' limits" : "brim's predictions",
                           units_duration(score.mean_wait).text, score.slowdown);
    }
    FILE *out = study_out(study, "job,start", error);
    if (out)
        write_starts(out, log, starts);
    study_finish(study, error);
    return 0;
}
