#include "apps/cli/study/replay_starts.h"

#include <math.h>

#include "apps/cli/study/charts.h"
#include "base/units.h"
#include "io/formats/csv_out.h"

static void write_forecasts(FILE *file, const JobLog *log, const double *starts,
                            const GArray *forecasts)
{
    for (guint i = 0; i < forecasts->len; i++) {
        const WaitForecast *said = &g_array_index(forecasts, WaitForecast, i);
        const LoggedJob *job = job_log_at(log, said->job);
        const double waits[] = {starts[said->job] - job->submit, said->wait.middle, said->wait.low,
                                said->wait.high, said->by_limits};
        csv_out_text(file, job->id);
        for (size_t j = 0; j < G_N_ELEMENTS(waits); j++)
            csv_out_exact(file, waits[j]);
        fputc('\n', file);
    }
}

static void tell(Report *report, const ForecastScore *score, guint count)
{
    if (count)
        report_finding(
            report,
            "For jobs that have to wait, brim's predicted start is typically off by %s, "
            "which is %.0f%% of the %s that planning by the users' limits is off. %.0f%% "
            "of these jobs start within brim's range.",
            units_duration(score->median_error).text,
            100 * score->median_error / fmax(score->limit_median_error, 1),
            units_duration(score->limit_median_error).text, 100 * score->in_range);
    else
        report_finding(report,
                       "No job of the sample has to wait, so there is no start to predict.");
    report_number(report, "predicted", "Predicted", AS_COUNT, count);
    report_number(report, "median_error", NULL, AS_SECONDS, score->median_error);
    report_number(report, "limit_median_error", NULL, AS_SECONDS, score->limit_median_error);
    report_number(report, "in_range", NULL, AS_SHARE, score->in_range);
    report_number(report, "below_low", "Before range", AS_SHARE, score->below_low);
    report_number(report, "above_high", "After range", AS_SHARE, score->above_high);
    report_number(report, "median_width", "Range width", AS_SECONDS, score->median_width);
}

void replay_starts(LogStudy *own, BackfillSetup setup, GError **error)
{
    if (setup.predictor != &predictor_brim || setup.advice == ADVICE_SHORTEST_FIRST) {
        error_set(error, ERROR_USAGE,
                  "--eta is for the predictor brim, and advice that Slurm can take");
        return;
    }
    const JobLog *log = own->workload.log;
    Report *report = own->study.report;
    g_autofree double *starts = g_new0(double, log->jobs->len);
    g_autoptr(GArray) forecasts = g_array_new(false, false, sizeof(WaitForecast));
    setup.forecasts = forecasts;
    backfilling_replay(log, &setup, starts);
    ForecastScore score = backfilling_score_forecasts(log, starts, forecasts);
    report_text(report, "advice", "Advice", advice_names[setup.advice]);
    tell(report, &score, forecasts->len);
    charts_begin_bars(report, "Error of the predicted start", "The shorter the bar, the better.",
                      (Axis){"Median error", AS_SECONDS, false});
    charts_add_bar(report, "brim", score.median_error);
    charts_add_bar(report, "limits", score.limit_median_error);
    FILE *out = study_out(&own->study, "job,wait,predicted,low,high,by_limits", error);
    if (out)
        write_forecasts(out, log, starts, forecasts);
}
