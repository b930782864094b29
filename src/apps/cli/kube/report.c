#include <math.h>

#include "apps/cli/commands.h"
#include "apps/cli/kube/look.h"
#include "apps/cli/study/charts.h"
#include "apps/cli/study/risk_verdict.h"
#include "base/order.h"
#include "base/units.h"
#include "drivers/kube/list.h"
#include "drivers/kube/reclaim_report.h"
#include "drivers/kube/workload_list.h"

#define NODES_SHOWN 40
#define NODES_DRAWN 20
#define LONGEST_HORIZON (7 * 86400.0)

static const Column node_columns[] = {
    COLUMN(NodeFinding, name, "NODE", TEXT),
    COLUMN(NodeFinding, capacity, "CORES", NUMBER),
    COLUMN(NodeFinding, requested, "REQUESTED", NUMBER),
    COLUMN(NodeFinding, used, "USED", NUMBER),
    COLUMN(NodeFinding, peak, "PEAK", NUMBER),
    COLUMN(NodeFinding, offered, "OFFERED", NUMBER),
    COLUMN(NodeFinding, reclaimed, "RECLAIMED", NUMBER),
    COLUMN(NodeFinding, mean_reclaimed, "ON AVERAGE", NUMBER),
    COLUMN(NodeFinding, violation_rate, "VIOLATED", SHARE),
    COLUMN(NodeFinding, pods, NULL, COUNT),
    COLUMN(NodeFinding, unmeasured_pods, NULL, COUNT),
    {0},
};

typedef struct {
    const char *name;
    ReclaimScore score;
} RuleRow;

static const Column rule_columns[] = {
    COLUMN(RuleRow, name, "RULE", TEXT),
    SCORE_COLUMN(RuleRow, "offered", offered, "OFFERED", NUMBER),
    SCORE_COLUMN(RuleRow, "reclaimed", reclaimed, "RECLAIMED", NUMBER),
    SCORE_COLUMN(RuleRow, "violation_rate", violation_rate, "VIOLATED", SHARE),
    {0},
};

static const char *const terms[][2] = {
    {"CORES", "The node's allocatable CPU."},
    {"REQUESTED", "The CPU that its pods request now."},
    {"USED", "What its measured pods used in the latest step."},
    {"PEAK", "The most that its pods will use within the horizon, at the stated risk."},
    {"OFFERED", "The cores above that peak, which batch pods could have."},
    {"RECLAIMED", "The part of the offer that pods have requested. The rest is free already."},
    {"ON AVERAGE", "The cores that would have been reclaimed, over the history."},
    {"VIOLATED", "The share of predictions after which pods needed some of what was offered."},
    {"brim", "What `brim kube serve` does."},
    {"koordinator", "Koordinator's default rule: 60% of the node, less its present use."},
    {"fixed", "Reclaims 60% of the requests, and learns nothing."},
    {"oracle", "Knows each peak beforehand, so no rule can safely reclaim more."},
};

static void tell_past(const Look *look, const ClusterFinding *found, const ReclaimRules *rules,
                      const RiskVerdict *verdict)
{
    const ReclaimScore *score = &found->replay.scores[RECLAIM_BY_BRIM];
    if (score->points > 0) {
        g_autofree char *result = g_strdup_printf("Over the history brim would have reclaimed %s "
                                                  "on average, and the peak would have been "
                                                  "violated in %s of predictions",
                                                  units_named_cores(score->reclaimed).text,
                                                  units_share(score->violation_rate).text);
        risk_verdict_tell(verdict, result, "predictions", look->report);
    } else {
        report_finding(look->report,
                       "There is too little history to say how often the peak would have been "
                       "violated: %s, where more than two horizons of %s are needed.",
                       units_duration(found->seconds).text, units_duration(rules->horizon).text);
    }
    report_number(look->report, "predictions", NULL, AS_COUNT, score->points);
    report_text(look->report, "promise", NULL, verdict->name);
}

static void warn(Report *report, double count, const char *what)
{
    g_autofree char *sentence = g_strdup_printf("%s: %s.", what, units_count(count).text);
    if (count > 0)
        report_warning(report, sentence);
}

static void tell_present(const Look *look, const ClusterFinding *found, const ReclaimRules *rules)
{
    Report *report = look->report;
    const NodeFinding *all = &found->total;
    if (found->seconds < rules->warm_up)
        report_finding(report,
                       "There is too little history to reclaim anything: %s, where a pod counts at "
                       "its request for its first %s.",
                       units_duration(found->seconds).text, units_duration(rules->warm_up).text);
    else
        report_finding(
            report,
            "At a risk of %s, brim could now reclaim %s of the %s that pods request, and "
            "offer %s to batch pods in all.",
            units_share(rules->risk).text, units_cores(all->reclaimed).text,
            units_named_cores(all->requested).text, units_cores(all->offered).text);
    warn(report, all->unmeasured_pods, "Pods with no recent sample, which count at their requests");
    warn(report, (double)found->pods.without_request,
         "Pods that are gone and whose requests are unknown, which count at their own peaks");
    warn(report, (double)found->pods.without_node,
         "Pods that are gone and whose series name no node, which are left out");
    report_number(report, "history", "History", AS_SECONDS, found->seconds);
    report_number(report, "horizon", "Horizon", AS_SECONDS, rules->horizon);
    report_number(report, "node_count", "Nodes", AS_COUNT, found->nodes->len);
    report_number(report, "gone_pods", NULL, AS_COUNT, (double)found->pods.gone);
    report_single_out(report, node_columns + 1, all);
}

static void tell_findings(const Look *look, const ClusterFinding *found, const ReclaimRules *rules)
{
    RiskVerdict verdict = risk_verdict(
        rules->risk, found->replay.violations,
        (Exposure){found->seconds, found->step / fmax(found->replay.busy_nodes, 1),
                   2 * rules->horizon, fmax(rules->horizon / found->step, RISK_TEST_USUAL_RUN)});
    /* A broken risk comes first, as in every report. */
    if (verdict.test.outcome == RISK_BROKEN)
        tell_past(look, found, rules, &verdict);
    tell_present(look, found, rules);
    if (verdict.test.outcome != RISK_BROKEN)
        tell_past(look, found, rules, &verdict);
}

static int compare_nodes(const void *a, const void *b)
{
    const NodeFinding *first = a, *second = b;
    int order = compare_numbers(second->reclaimed, first->reclaimed);
    return order ? order : strcmp(first->name, second->name);
}

static void add_tables(Report *report, const ClusterFinding *found)
{
    g_array_sort(found->nodes, compare_nodes);
    const NodeFinding *nodes = (const NodeFinding *)found->nodes->data;
    charts_begin_bars(report, "Cores that could be reclaimed now", "The nodes that have most.",
                      (Axis){"Cores", AS_NUMBER, false});
    for (guint i = 0; i < MIN(found->nodes->len, NODES_DRAWN); i++)
        charts_add_bar(report, nodes[i].name, nodes[i].reclaimed);
    report_table(report, "nodes", node_columns, NODES_SHOWN);
    if (found->nodes->len > NODES_SHOWN)
        report_caption(report, "The nodes that have most to reclaim. --json has all.");
    for (guint i = 0; i < found->nodes->len; i++)
        report_row(report, &nodes[i]);
    if (found->replay.scores[RECLAIM_BY_BRIM].points > 0) {
        report_table(report, "rules", rule_columns, 0);
        report_caption(report, "Beside other rules on the same history, in cores on average:");
        for (ReclaimPolicy policy = 0; policy < RECLAIM_POLICIES; policy++)
            report_row(report,
                       &(RuleRow){reclaim_policy_names[policy], found->replay.scores[policy]});
    }
    for (size_t i = 0; i < G_N_ELEMENTS(terms); i++)
        report_note(report, NOTE_TERM, terms[i][0], "%s", terms[i][1]);
}

static bool study(Look *look, const char *selector, const ReclaimRules *rules, GError **error)
{
    g_autoptr(GString) path = g_string_new(KUBE_NODES);
    if (selector)
        g_string_append_uri_escaped(g_string_append(path, "?labelSelector="), selector, NULL,
                                    false);
    g_autoptr(GPtrArray) nodes = kube_list(look->client, path->str, &kube_node_kind, error);
    if (nodes && !nodes->len)
        return error_set(error, ERROR_FAILED, "the cluster has no node%s",
                         selector ? " that --selector picks" : "");
    g_autoptr(Workloads) workloads = nodes ? workloads_list_pods(look->client, NULL, error) : NULL;
    if (!workloads)
        return false;
    g_autoptr(GArray) addresses = usage_nodes_of(nodes);
    const UsageScope scope = {(const UsageNode *)addresses->data, addresses->len, NULL, NULL};
    g_autoptr(GHashTable) past =
        prometheus_usage_containers(look->prometheus, &scope, look->range, error);
    g_autoptr(PodTrace) pods = past ? pod_trace_new(nodes, workloads, past) : NULL;
    if (!pods || !look_read(look, &scope, pod_trace_take, pods, error))
        return false;
    g_autoptr(Trace) trace = pod_trace_finish(pods, look->range.step);
    if (!trace)
        return look_refuse_empty(look, "a pod on these nodes", error);
    g_auto(ClusterFinding) found =
        reclaim_report(trace, pods, nodes, workloads, rules, look->range.end);
    tell_findings(look, &found, rules);
    add_tables(look->report, &found);
    return true;
}

int command_kube_report(char **argv, GError **error)
{
    g_auto(Look) look = {0};
    g_autofree char *horizon = NULL, *warm_up = NULL, *selector = NULL;
    const GOptionEntry entries[] = {
        OPTION_VALUE("horizon", &horizon, "T", "how far ahead the peak may lie (1d)"),
        OPTION_VALUE("warm-up", &warm_up, "T", "for which a new pod counts at its request (2h)"),
        OPTION_LETTER_VALUE("selector", 'l', &selector, "LABELS", "only these nodes"),
        {0},
    };
    const Usage usage = {
        "kube report --prometheus URL [OPTION...]",
        "Play a cluster's history through the rule of `brim kube serve`. Say for each node\n"
        "how many of its requested cores could be reclaimed at the risk, and how often its\n"
        "predicted peak would have been violated. It changes nothing.",
        {entries},
        false};
    ReclaimRules rules = reclaim_default_rules();
    if (!look_begin(&look, &usage, "the chance that a peak is violated (1%)", argv, error) ||
        !options_value("horizon", horizon, units_parse_duration, &rules.horizon, error) ||
        !options_value("warm-up", warm_up, units_parse_duration, &rules.warm_up, error))
        return 0;
    if (*look.operands)
        return error_set(error, ERROR_USAGE, "kube report takes no argument, but got '%s'",
                         *look.operands);
    if (rules.horizon < look.range.step || rules.horizon > LONGEST_HORIZON ||
        rules.warm_up > LONGEST_HORIZON)
        return error_set(error, ERROR_USAGE,
                         "--horizon must be from one step to 7 days, and --warm-up at most 7 days");
    rules.risk = look.risk;
    if (study(&look, selector, &rules, error))
        look_finish(&look, error);
    return 0;
}
