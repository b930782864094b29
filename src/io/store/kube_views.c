#include "io/store/kube_views.h"

#include "io/store/sql.h"

KubeSummary store_kube_summary(Store *store)
{
    KubeSummary summary = {0};
    fields_set_unknown(kube_summary_fields, &summary);
    sqlite3_stmt *query = store ? sql_query(store, kube_summary_fields, "FROM summary", "") : NULL;
    while (store && sql_row(store, query))
        sql_read(store, query, kube_summary_fields, &summary);
    return summary;
}

GArray *store_kube_nodes(Store *store)
{
    if (!store)
        return kube_node_views_new();
    sqlite3_stmt *query = sql_query(store, kube_node_view_fields, "FROM nodes ORDER BY name", "");
    GArray *nodes = sql_read_all(store, query, kube_node_view_fields, sizeof(KubeNodeView));
    g_array_set_clear_func(nodes, (GDestroyNotify)kube_node_view_clear);
    return nodes;
}

void store_save_kube_views(Store *store, const KubeSummary *summary, const GArray *nodes)
{
    SQL_CHANGE(store, "DELETE FROM summary", "");
    sql_insert(store, kube_summary_fields, "INSERT INTO summary", summary);
    SQL_CHANGE(store, "DELETE FROM nodes", "");
    for (guint i = 0; i < nodes->len; i++)
        sql_insert(store, kube_node_view_fields, "INSERT INTO nodes",
                   &g_array_index(nodes, KubeNodeView, i));
}
