#include "apps/cli/study/peak_study.h"

#include <math.h>

#include "base/units.h"
#include "core/risk/peak_model.h"
#include "io/formats/csv_out.h"

bool peak_study_horizon(const char *text, double *seconds, GError **error)
{
    /* brim's predictor cannot see further ahead than it looks back. */
    return options_value("horizon", text, units_parse_duration, seconds, error) &&
           (*seconds <= PEAK_MODEL_HISTORY_SECONDS ||
            error_set(error, ERROR_USAGE, "--horizon is over the limit of 7 days"));
}

RiskVerdict peak_study_verdict(double risk, Overloads violations, double machines,
                               const Trace *trace, size_t horizon)
{
    machines = isnan(machines) ? trace->machines->len : machines;
    /* One unexpected peak violates a whole horizon of predictions, so runs are at least that
     * long. */
    return risk_verdict(risk, violations,
                        (Exposure){trace->end - trace->start + trace->step, trace->step / machines,
                                   2 * (double)horizon * trace->step,
                                   fmax((double)horizon, RISK_TEST_USUAL_RUN)});
}

void peak_study_tell_too_short(Report *report, const Trace *trace, double horizon)
{
    report_finding(report,
                   "The first and last %s are not scored, which leaves nothing of %s. Give a "
                   "longer trace, or a shorter --horizon.",
                   units_duration(horizon).text,
                   units_duration(trace->end - trace->start + trace->step).text);
}

void peak_study_write(Study *study, const GArray *decisions, GError **error)
{
    FILE *file = study_out(study, "machine,time,peak", error);
    for (guint i = 0; file && i < decisions->len; i++) {
        const PeakDecision *decision = &g_array_index(decisions, PeakDecision, i);
        csv_out_text(file, decision->machine);
        csv_out_exact(file, decision->time);
        csv_out_exact(file, decision->peak);
        fputc('\n', file);
    }
}
