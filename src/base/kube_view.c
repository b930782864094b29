#include "base/kube_view.h"

#include "base/units.h"

const char *const kube_change_names[KUBE_CHANGE_KINDS] = {"publish", "withdraw", "retry"};

const Field kube_node_view_fields[] = {
    NAMED_FIELD(KubeNodeView, BYTES, name),
    NAMED_FIELD(KubeNodeView, REAL, allocatable),
    NAMED_FIELD(KubeNodeView, REAL, requested),
    NAMED_FIELD(KubeNodeView, REAL, used),
    NAMED_FIELD(KubeNodeView, REAL, peak),
    NAMED_FIELD(KubeNodeView, REAL, offer),
    NAMED_FIELD(KubeNodeView, REAL, published),
    NAMED_FIELD(KubeNodeView, REAL, batch_requested),
    NAMED_FIELD(KubeNodeView, REAL, batch_used),
    NAMED_FIELD(KubeNodeView, INTEGER, pods),
    NAMED_FIELD(KubeNodeView, INTEGER, batch_pods),
    NAMED_FIELD(KubeNodeView, INTEGER, warming_pods),
    NAMED_FIELD(KubeNodeView, FLAG, stale),
    {0},
};

const Field kube_summary_fields[] = {
    NAMED_FIELD(KubeSummary, REAL, seen),
    NAMED_FIELD(KubeSummary, REAL, sampled),
    NAMED_FIELD(KubeSummary, REAL, interval),
    NAMED_FIELD(KubeSummary, REAL, risk),
    NAMED_FIELD(KubeSummary, INTEGER, judged),
    NAMED_FIELD(KubeSummary, INTEGER, violated),
    NAMED_FIELD(KubeSummary, INTEGER, waiting_pods),
    NAMED_FIELD(KubeSummary, INTEGER, passed),
    NAMED_FIELD(KubeSummary, INTEGER, refused),
    NAMED_FIELD(KubeSummary, INTEGER, unknown_callers),
    NAMED_FIELD(KubeSummary, INTEGER, writes),
    NAMED_FIELD(KubeSummary, INTEGER, failed_writes),
    NAMED_FIELD(KubeSummary, LABEL, mode),
    {0},
};

void kube_node_view_clear(KubeNodeView *view)
{
    fields_clear(kube_node_view_fields, view);
}

GArray *kube_node_views_new(void)
{
    GArray *views = g_array_new(false, true, sizeof(KubeNodeView));
    g_array_set_clear_func(views, (GDestroyNotify)kube_node_view_clear);
    return views;
}

KubeNodeView kube_node_views_sum(const GArray *views)
{
    KubeNodeView sum = {0};
    for (guint i = 0; i < views->len; i++) {
        const KubeNodeView *view = &g_array_index(views, KubeNodeView, i);
        sum.allocatable += view->allocatable;
        sum.offer += view->offer;
        sum.batch_requested += view->batch_requested;
        sum.warming_pods += view->warming_pods;
    }
    return sum;
}

char *kube_summary_describe(const KubeSummary *summary, const GArray *views)
{
    if (g_str_equal(summary->mode, KUBE_STOPPED))
        return g_strdup("`brim kube serve` has stopped");
    KubeNodeView sum = kube_node_views_sum(views);
    guint stale = 0;
    for (guint i = 0; i < views->len; i++)
        stale += g_array_index(views, KubeNodeView, i).stale;
    GString *text = g_string_new(g_str_equal(summary->mode, KUBE_PUBLISHING) ? "brim offers"
                                 : g_str_equal(summary->mode, KUBE_DRY_RUN)
                                     ? "this dry run would offer"
                                     : "with the Lease brim would offer");
    g_string_append_printf(text, " %s of %s on %u node%s, at a risk of %s",
                           units_cores(sum.offer).text, units_named_cores(sum.allocatable).text,
                           views->len, views->len == 1 ? "" : "s", units_share(summary->risk).text);
    if (summary->judged)
        g_string_append_printf(
            text, "; the risk seen is %s",
            units_share((double)summary->violated / (double)summary->judged).text);
    if (stale)
        g_string_append_printf(text, "; %u %s no fresh samples", stale,
                               stale == 1 ? "node has" : "nodes have");
    if (sum.warming_pods)
        g_string_append_printf(text, "; %s %s warming up",
                               units_count((double)sum.warming_pods).text,
                               sum.warming_pods == 1 ? "pod is" : "pods are");
    return g_string_free(text, false);
}
