#include <math.h>

#include "apps/cli/change_table.h"
#include "apps/cli/commands.h"
#include "apps/cli/options.h"
#include "base/units.h"
#include "drivers/learn/stores.h"
#include "io/host/clock.h"
#include "io/store/journal.h"
#include "io/store/kube_views.h"

/* People see so many nodes, and JSON has all. */
#define MOST_SHOWN 100

static const Column node_columns[] = {COLUMN(KubeNodeView, name, "NODE", TEXT),
                                      COLUMN(KubeNodeView, allocatable, "CORES", NUMBER),
                                      COLUMN(KubeNodeView, requested, "REQUESTED", NUMBER),
                                      COLUMN(KubeNodeView, used, "USED", NUMBER),
                                      COLUMN(KubeNodeView, peak, "PEAK", NUMBER),
                                      COLUMN(KubeNodeView, offer, "OFFER", NUMBER),
                                      COLUMN(KubeNodeView, published, "PUBLISHED", NUMBER),
                                      COLUMN(KubeNodeView, batch_requested, "HELD", NUMBER),
                                      COLUMN(KubeNodeView, batch_used, NULL, NUMBER),
                                      COLUMN(KubeNodeView, stale, "STALE", FLAG),
                                      {0}};

static void add_summary(Report *report, const KubeSummary *summary, const GArray *nodes)
{
    g_autofree char *text = kube_summary_describe(summary, nodes);
    report_finding(report, "As of %s ago, %s.",
                   units_duration(round(fmax(clock_unix() - summary->seen, 0))).text, text);
    report_text(report, "mode", NULL, summary->mode);
    report_number(report, "seen", NULL, AS_DATE, summary->seen);
    report_number(report, "sampled", "Last sample", AS_DATE, summary->sampled);
    report_number(report, "risk", NULL, AS_SHARE, summary->risk);
    report_number(report, "judged", "Predictions judged", AS_COUNT, (double)summary->judged);
    report_number(report, "violated", "Of them violated", AS_COUNT, (double)summary->violated);
    report_number(report, "waiting_pods", "Waiting batch pods", AS_COUNT,
                  (double)summary->waiting_pods);
    report_number(report, "passed", "Passed by the extender", AS_COUNT, (double)summary->passed);
    report_number(report, "refused", "Refused by it", AS_COUNT, (double)summary->refused);
    report_number(report, "unknown_callers", "Calls without its token", AS_COUNT,
                  (double)summary->unknown_callers);
    report_number(report, "writes", "Writes to nodes", AS_COUNT, (double)summary->writes);
    report_number(report, "failed_writes", "Failed writes", AS_COUNT,
                  (double)summary->failed_writes);
}

int command_kube_status(char **argv, GError **error)
{
    gboolean as_json = false;
    g_autofree char *last = NULL;
    const GOptionEntry entries[] = {
        OPTION_VALUE("last", &last, "N", "entries of the journal to show (10)"),
        OPTION_JSON(&as_json),
        {0}};
    const Usage usage = {
        "kube status [OPTION...]",
        "Show the nodes as `brim kube serve` last saw them in this home, and its latest\nchanges.",
        {entries},
        false};
    bool is_parsed = options_parse_none(&usage, argv, error);
    int64_t most = 10;
    g_autoptr(Home) home = is_parsed && (!last || units_parse_count(last, 0, 1000000, &most, error))
                               ? home_open(error)
                               : NULL;
    g_autoptr(Store) store =
        home ? stores_open(home, STORE_KUBE, STORE_READER, STORES_PATIENCE, error) : NULL;
    KubeSummary summary = store_kube_summary(store);
    if (!home || *error || (store && !store_check(store, error)))
        return 0;
    if (isnan(summary.seen))
        return error_set(error, ERROR_FAILED,
                         "`brim kube serve` has not seen a cluster in %s; BRIM_HOME must be the "
                         "same as for that",
                         home_path(home));
    g_autoptr(GArray) nodes = store_kube_nodes(store), changes = store_latest_changes(store, most);
    g_autoptr(Report) report = report_new();
    add_summary(report, &summary, nodes);
    report_table(report, "nodes", node_columns, MOST_SHOWN);
    for (guint i = 0; i < nodes->len; i++)
        report_row(report, &g_array_index(nodes, KubeNodeView, i));
    change_table_add(report, changes, kube_change_names);
    if (store_check(store, error))
        report_print(report, as_json);
    return 0;
}
