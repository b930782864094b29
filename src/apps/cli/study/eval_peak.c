#include <math.h>

#include "apps/cli/commands.h"
#include "apps/cli/study/charts.h"
#include "apps/cli/study/peak_study.h"
#include "apps/cli/study/rule_options.h"
#include "apps/cli/study/study.h"
#include "apps/cli/study/trace_options.h"
#include "base/collector.h"
#include "base/units.h"
#include "drivers/replay/peaks.h"

#define MOST_PREDICTORS 16
/* The finding mentions warm-up if this share of the requests is in it. A judgement: the savings are
 * then clearly lower for it. */
#define MUCH_WARMING 0.25
#define DAY 86400.0

typedef struct {
    const char *predictor;
    RiskVerdict verdict;
    PeakScore score;
} Row;

static const Column columns[] = {
    COLUMN(Row, predictor, "PREDICTOR", TEXT),
    SCORE_COLUMN(Row, "risk", risk, "RISK", SHARE),
    SCORE_COLUMN(Row, "savings", savings, "FREED", SHARE),
    SCORE_COLUMN(Row, "freed_cores", freed_cores, "IN CORES", NUMBER),
    SCORE_COLUMN(Row, "violation_rate", violation_rate, "OVERLOAD", SHARE),
    SCORE_COLUMN(Row, "severity", severity, "MEAN EXCESS", SHARE),
    RISK_VERDICT_COLUMNS(Row),
    SCORE_COLUMN(Row, "points", points, NULL, COUNT),
    SCORE_COLUMN(Row, "warming_share", warming_share, NULL, SHARE),
    SCORE_COLUMN(Row, "worst_machine", worst.machine, NULL, TEXT),
    SCORE_COLUMN(Row, "worst_time", worst.time, NULL, DATE),
    SCORE_COLUMN(Row, "worst_cores", worst.cores, NULL, NUMBER),
    SCORE_COLUMN(Row, "worst_seconds", worst.seconds, NULL, SECONDS),
    {0},
};

/* The scores to fill: of the named predictor, or of all. */
static GArray *choose(const char *name, const RuleOptions *rules, GError **error)
{
    const char *names[MOST_PREDICTORS];
    size_t count = 0;
    for (; peak_predictors[count].name; count++)
        names[count] = peak_predictors[count].name;
    int named = name ? options_choice("predictor", name, names, count, error) : 0;
    if (named < 0)
        return NULL;
    GArray *scores = g_array_new(false, false, sizeof(PeakScore));
    for (size_t i = (size_t)named; i < (name ? (size_t)named + 1 : count); i++) {
        const PeakPredictor *predictor = &peak_predictors[i];
        for (size_t risk = 0; risk < (predictor->takes_risk ? rules->risk_count : 1); risk++)
            g_array_append_vals(
                scores,
                &(PeakScore){predictor, .risk = predictor->takes_risk ? rules->risks[risk] : NAN},
                1);
    }
    return scores;
}

/* Machines are taken to be sized by their tasks' requests, of memory as of CPU. */
static void tell_memory(Report *report, const Trace *trace, double cpu_factor)
{
    double used = peaks_of_series(trace, TRACE_MEMORY);
    double factor = peaks_of_series(trace, TRACE_MEMORY_REQUEST) / used;
    report_number(report, "memory_factor", NULL, AS_NUMBER, factor);
    if (isnan(used))
        report_finding(report, "The trace has no memory use, so memory may run out before that.");
    else if (isnan(factor))
        report_finding(report,
                       "The trace has no memory requests; that much work would need %.1f times the "
                       "memory in use at the machines' peaks.",
                       cpu_factor);
    else if (factor < cpu_factor)
        report_finding(report,
                       "But memory would run out first: the memory that was requested holds %.1f "
                       "times the work at its peak.",
                       factor);
    else
        report_finding(report,
                       "Memory would not run out first: the memory that was requested holds %.1f "
                       "times the work at its peak.",
                       factor);
}

static RiskVerdict verdict_on(const PeakScore *score, const Trace *trace, size_t horizon)
{
    return peak_study_verdict(score->risk, score->violations, score->machines, trace, horizon);
}

static bool is_too_cold(const Trace *trace, const PeakScore *score, double warm_up)
{
    return score->predictor->warms_up && trace->end - trace->start + trace->step < warm_up;
}

/* Says why the trace is too short for any savings. Both lengths are in seconds. */
static void tell_length(Report *report, const Trace *trace, const PeakScore *score, double horizon,
                        double warm_up)
{
    double span = trace->end - trace->start + trace->step;
    if (is_too_cold(trace, score, warm_up))
        report_finding(report,
                       "The trace spans %s, which is shorter than the warm-up of %s, in which a "
                       "task counts at its request. It cannot show what %s would free.",
                       units_duration(span).text, units_duration(warm_up).text,
                       score->predictor->name);
    if (!(score->points > 0))
        peak_study_tell_too_short(report, trace, horizon);
}

static void tell_result(Report *report, const PeakScore *score, const RiskVerdict *verdict)
{
    g_autofree char *risk = isnan(score->risk)
                                ? g_strdup("")
                                : g_strconcat(" at risk ", units_share(score->risk).text, NULL);
    g_autofree char *result = g_strdup_printf(
        "%s%s frees %s of a machine's requested cores, with overload in %s of predictions",
        score->predictor->name, risk,
        score->savings > 0 ? units_share(score->savings).text : "none",
        units_share(score->violation_rate).text);
    risk_verdict_tell(verdict, result, "predictions", report);
}

static void tell_savings(Report *report, const Trace *trace, const PeakScore *score, double warm_up)
{
    double factor = score->requested_cores / (score->requested_cores - score->freed_cores);
    if (factor > 1 && isfinite(factor)) {
        report_finding(report,
                       "Over all machines it frees %s of the %s requested, which is room for %.1f "
                       "times the work.",
                       units_cores(score->freed_cores).text,
                       units_named_cores(score->requested_cores).text, factor);
        tell_memory(report, trace, factor);
    }
    if (score->warming_share >= MUCH_WARMING)
        report_finding(report,
                       "%s of the requests are of tasks still in their warm-up of %s, which count "
                       "in full.",
                       units_share(score->warming_share).text, units_duration(warm_up).text);
}

static void tell_violations(Report *report, const PeakScore *score)
{
    const Shortfall *worst = &score->worst;
    if (worst->machine)
        report_finding(
            report, "The worst overload%s%.60s lasted %s and was %s deep, %s above the prediction.",
            *worst->machine ? " on " : "", worst->machine, units_duration(worst->seconds).text,
            units_named_cores(worst->cores).text, units_share(worst->share).text);
}

static void draw(Report *report, const GArray *scores, const PeakScore *main, double step)
{
    const PeakScore *all = (const PeakScore *)scores->data, *end = all + scores->len;
    charts_begin_time(report, "Load against capacity",
                      "All machines together. The room between the predicted peaks and the "
                      "requests could take more work.",
                      "Cores");
    charts_add_time_series(report, main->predictor->name, &main->predicted, step, false);
    charts_add_time_series(report, "used", &main->used, step, true);
    charts_add_time_series(report, "requested", &main->requested, step, false);
    chart_begin(report, "Freed against overload", "Higher and further left is better.",
                (Axis){"Overload", AS_SHARE, true}, (Axis){"Freed", AS_SHARE, false});
    for (const PeakScore *score = all; score < end; score++)
        charts_add_point(report, score->predictor->name, score->violation_rate, score->savings,
                         isnan(score->risk) ? NULL : units_share(score->risk).text);
    chart_level(report, "stated risk", main->risk, NAN);
    charts_begin_pairs(report,
                       "Each dot is one step of a machine, of up to 1,000 drawn at random. Above "
                       "the line is overload.",
                       AS_NUMBER, "Predicted peak, cores", "Actual peak, cores");
    charts_add_pairs(report, main->predictor->name, &main->pairs);
    charts_begin_calibration(report, "Overload");
    for (const PeakScore *score = all; score < end; score++)
        charts_add_point(report, score->predictor->name, score->risk, score->violation_rate, NULL);
}

static void report_scores(Study *study, const Trace *trace, const GArray *scores, size_t horizon,
                          size_t warm_up)
{
    const PeakScore *all = (const PeakScore *)scores->data, *main = all;
    for (size_t i = scores->len; i-- > 0;)
        main = all[i].predictor->takes_risk ? &all[i] : main;
    RiskVerdict verdict = verdict_on(main, trace, horizon);
    double warm_up_seconds = (double)warm_up * trace->step;
    if (main->points > 0 && !is_too_cold(trace, main, warm_up_seconds)) {
        tell_result(study->report, main, &verdict);
        tell_savings(study->report, trace, main, warm_up_seconds);
        tell_violations(study->report, main);
    } else {
        risk_verdict_tell(&verdict, NULL, "predictions", study->report);
        tell_length(study->report, trace, main, (double)horizon * trace->step, warm_up_seconds);
    }
    draw(study->report, scores, main, trace->step);
    trace_report(trace, study->report);
    report_number(study->report, "machines", "Machines", AS_COUNT, trace->machines->len);
    report_number(study->report, "requested_cores", NULL, AS_NUMBER, main->requested_cores);
    report_table(study->report, "predictors", columns, 0);
    for (const PeakScore *score = all; score < all + scores->len; score++) {
        Row row = {score->predictor->name, verdict_on(score, trace, horizon), *score};
        study_add_row(study, columns, &row, scores->len == 1);
    }
}

int command_eval_peak(char **argv, GError **error)
{
    g_auto(Study) study = {0};
    g_auto(TraceOptions) options;
    g_auto(RuleOptions) rules;
    trace_options_init(&options);
    rule_options_init(&rules);
    g_autofree char *name = NULL, *horizon_text = NULL;
    const GOptionEntry entries[] = {
        OPTION_VALUE("predictor", &name, "NAME", "oracle, borg, percentile, nsigma, max or brim"),
        OPTION_VALUE("horizon", &horizon_text, "T", "how far ahead the peak may lie (24h)"),
        {0},
    };
    const Usage usage = {
        "eval peak [OPTION...] TRACE...",
        "Predict, at every step, the peak that each machine's tasks will reach within the\n"
        "horizon. Their requests above it are freed, and use above it is an overload.",
        {entries, rules.entries, options.entries},
        false};
    double horizon = DAY;
    if (!study_begin(&study, &usage, glossary_peak, argv, error) ||
        !study_check_out(&study, "predictor", name, error) ||
        !rule_options_parse(&rules, study.out, error) ||
        !peak_study_horizon(horizon_text, &horizon, error))
        return 0;
    study.input.reading.is_by_machine = true;
    g_autoptr(GArray) scores = choose(name, &rules, error);
    g_autoptr(Trace) trace =
        scores ? trace_options_read(&options, study.paths, COLLECTOR_USUAL_STEP, &study, error)
               : NULL;
    if (!trace)
        return 0;
    size_t steps = (size_t)fmax(1, round(horizon / trace->step));
    PeakRules peak_rules = rule_options_rules(&rules, trace->step);
    g_autoptr(GArray) decisions = g_array_new(false, false, sizeof(PeakDecision));
    peaks_score(trace, &peak_rules, steps, (PeakScore *)scores->data, scores->len,
                study.out ? decisions : NULL);
    report_scores(&study, trace, scores, steps, peak_rules.warm_up);
    rule_options_note(&rules, &peak_rules, study.report);
    report_note(study.report, NOTE_SETTING, "Horizon", "%s",
                units_duration((double)steps * trace->step).text);
    peak_study_write(&study, decisions, error);
    study_finish(&study, error);
    return 0;
}
