#include <math.h>

#include "apps/cli/commands.h"
#include "apps/cli/study/charts.h"
#include "apps/cli/study/peak_study.h"
#include "apps/cli/study/rule_options.h"
#include "apps/cli/study/trace_options.h"
#include "base/collector.h"
#include "base/units.h"
#include "drivers/kube/reclaim_replay.h"

typedef struct {
    const char *policy;
    RiskVerdict verdict;
    ReclaimScore score;
} Row;

static const Column columns[] = {
    COLUMN(Row, policy, "POLICY", TEXT),
    SCORE_COLUMN(Row, "reclaimed", share, "RECLAIMED", SHARE),
    SCORE_COLUMN(Row, "reclaimed_cores", reclaimed, "IN CORES", NUMBER),
    SCORE_COLUMN(Row, "violation_rate", violation_rate, "OVERLOAD", SHARE),
    SCORE_COLUMN(Row, "severity", severity, "MEAN EXCESS", SHARE),
    RISK_VERDICT_COLUMNS(Row),
    SCORE_COLUMN(Row, "offered_cores", offered, NULL, NUMBER),
    SCORE_COLUMN(Row, "points", points, NULL, COUNT),
    {0},
};

static void tell_result(Report *report, const ReclaimScore *score, const RiskVerdict *verdict)
{
    g_autofree char *result = g_strdup_printf(
        "brim at risk %s reclaims %s of a node's requested cores, with overload in %s of offers",
        units_share(verdict->risk).text, score->share > 0 ? units_share(score->share).text : "none",
        units_share(score->violation_rate).text);
    risk_verdict_tell(verdict, score->points > 0 ? result : NULL, "offers", report);
}

static void report_replay(Study *study, const Trace *trace, const ReclaimRules *rules,
                          const ReclaimReplay *replay)
{
    Report *report = study->report;
    const ReclaimScore *brim = &replay->scores[RECLAIM_BY_BRIM];
    size_t horizon = (size_t)fmax(1, round(rules->horizon / trace->step));
    RiskVerdict verdict =
        peak_study_verdict(rules->risk, replay->violations, replay->busy_nodes, trace, horizon);
    tell_result(report, brim, &verdict);
    if (!(brim->points > 0))
        peak_study_tell_too_short(report, trace, (double)horizon * trace->step);
    chart_begin(report, "Reclaimed against overload", "Higher and further left is better.",
                (Axis){"Overload", AS_SHARE, true}, (Axis){"Reclaimed", AS_SHARE, false});
    for (ReclaimPolicy policy = 0; policy < RECLAIM_POLICIES; policy++)
        charts_add_point(report, reclaim_policy_names[policy],
                         replay->scores[policy].violation_rate, replay->scores[policy].share, NULL);
    chart_level(report, "stated risk", rules->risk, NAN);
    trace_report(trace, report);
    report_number(report, "nodes", "Nodes", AS_COUNT, trace->machines->len);
    report_number(report, "requested_cores", NULL, AS_NUMBER, brim->requested);
    report_number(report, "daily_writes", "Writes to a node in a day", AS_NUMBER,
                  brim->points > 0 ? replay->writes : NAN);
    report_note(report, NOTE_SETTING, "Horizon", "%s",
                units_duration((double)horizon * trace->step).text);
    report_table(report, "policies", columns, 0);
    RiskVerdict none = peak_study_verdict(NAN, (Overloads){.runs = NAN}, NAN, trace, horizon);
    for (ReclaimPolicy policy = 0; policy < RECLAIM_POLICIES; policy++) {
        Row row = {reclaim_policy_names[policy], policy == RECLAIM_BY_BRIM ? verdict : none,
                   replay->scores[policy]};
        study_add_row(study, columns, &row, false);
    }
}

int command_replay_reclaim(char **argv, GError **error)
{
    g_auto(Study) study = {0};
    g_auto(TraceOptions) options;
    g_auto(RuleOptions) risk;
    trace_options_init(&options);
    rule_options_init(&risk);
    g_autofree char *horizon = NULL, *cores_text = NULL;
    const GOptionEntry entries[] = {
        OPTION_VALUE("risk", &risk.texts[RULE_RISK_TEXT], "R",
                     "the chance that pods need what was offered (1%)"),
        OPTION_VALUE("horizon", &horizon, "T", "how far ahead the peak may lie (24h)"),
        OPTION_VALUE("cores", &cores_text, "N", "of each node (the most that its tasks request)"),
        {0},
    };
    const Usage usage = {
        "replay reclaim [OPTION...] TRACE...",
        "Play a trace through brim kube serve, with machines as nodes and tasks as pods, and\n"
        "show how much of their requests it would offer to batch pods.",
        {entries, options.entries},
        false};
    ReclaimRules rules = reclaim_default_rules();
    double cores = NAN;
    if (!study_begin(&study, &usage, glossary_reclaim, argv, error) ||
        !rule_options_parse(&risk, study.out, error) ||
        !peak_study_horizon(horizon, &rules.horizon, error) ||
        !options_value("cores", cores_text, units_parse_cores, &cores, error))
        return 0;
    if (cores <= 0)
        return error_set(error, ERROR_USAGE, "--cores must be above 0");
    if (risk.risk_count > 1)
        return error_set(error, ERROR_USAGE, "--risk takes one value here");
    rules.risk = risk.risks[0];
    study.input.reading.is_by_machine = true;
    g_autoptr(Trace) trace =
        trace_options_read(&options, study.paths, COLLECTOR_USUAL_STEP, &study, error);
    if (!trace)
        return 0;
    g_autofree double *capacities = g_new(double, trace->machines->len);
    for (guint i = 0; i < trace->machines->len; i++)
        capacities[i] = cores;
    g_autoptr(GArray) decisions = g_array_new(false, false, sizeof(PeakDecision));
    g_auto(ReclaimReplay) replay =
        reclaim_replay(trace, &rules, capacities, study.out ? decisions : NULL);
    report_replay(&study, trace, &rules, &replay);
    rule_options_note(&risk, NULL, study.report);
    peak_study_write(&study, decisions, error);
    study_finish(&study, error);
    return 0;
}
