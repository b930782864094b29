#include "apps/cli/study/risk_verdict.h"

#include <math.h>

#include "base/units.h"

RiskVerdict risk_verdict(double risk, Overloads overloads, Exposure exposure)
{
    if (isnan(risk))
        return (RiskVerdict){NAN, {.runs = NAN}, .needed_seconds = NAN};
    RiskTest test = risk_test(risk, overloads, exposure.usual_run);
    return (RiskVerdict){risk,
                         overloads,
                         test,
                         risk_outcome_name(test.outcome),
                         exposure.seconds,
                         exposure.unscored_seconds + test.needed_trials * exposure.trial_seconds};
}

/* To two digits, upward, since it is an estimate. */
static char *rough_duration(double seconds)
{
    const double day = 86400, year = 365 * day;
    if (seconds < 10 * day)
        return g_strdup(units_duration(seconds).text);
    bool is_years = seconds >= 2 * year;
    double count = seconds / (is_years ? year : day), digit = pow(10, floor(log10(count / 10)));
    return g_strdup_printf("%.10g %s", ceil(count / digit) * digit, is_years ? "years" : "days");
}

static char *describe_overload(const Overloads *seen, const char *trials)
{
    return g_strdup_printf("overload came in %s of %s, in %s run%s",
                           units_share(seen->overloaded / seen->trials).text, trials,
                           units_count(seen->runs).text, seen->runs > 1 ? "s" : "");
}

void risk_verdict_tell(const RiskVerdict *verdict, const char *result, const char *trials,
                       Report *report)
{
    const Overloads *seen = &verdict->overloads;
    Shown risk = units_share(verdict->risk);
    bool is_broken = verdict->name && verdict->test.outcome == RISK_BROKEN;
    bool is_kept = verdict->name && verdict->test.outcome == RISK_KEPT;
    g_autofree char *overload = describe_overload(seen, trials);
    if (is_broken)
        report_finding(report, "The risk of %s was broken: %s.", risk.text, overload);
    if (!verdict->name || is_broken || is_kept) {
        if (result)
            report_finding(report, "%s.", result);
        if (result && is_kept)
            report_finding(report, "The risk of %s was kept.", risk.text);
        return;
    }
    g_autofree char *needed = rough_duration(verdict->needed_seconds);
    report_finding(report,
                   "%s%s risk of %s cannot be judged on %s of data. A verdict would take about %s.",
                   result ? result : "", result ? ", but the" : "The", risk.text,
                   units_duration(verdict->seconds).text, needed);
    if (seen->overloaded > verdict->risk * seen->trials)
        report_finding(report, "So far %s, which is above the risk but could be chance.", overload);
}
