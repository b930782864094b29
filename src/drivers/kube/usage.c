#include "drivers/kube/usage.h"

KubeUsage *kube_usage_new(void)
{
    KubeUsage usage = {g_array_new(false, false, sizeof(KubeSample)),
                       g_array_new(false, false, sizeof(KubeSample)),
                       g_ptr_array_new_with_free_func(g_free), g_string_chunk_new(4096)};
    return g_memdup2(&usage, sizeof usage);
}

void kube_usage_destroy(KubeUsage *usage)
{
    if (!usage)
        return;
    g_array_unref(usage->containers);
    g_array_unref(usage->nodes);
    g_ptr_array_unref(usage->troubles);
    g_string_chunk_free(usage->text);
    g_free(usage);
}

void usage_setup_clear(UsageSetup *setup)
{
    g_free(setup->prometheus);
    g_free(setup->token_file);
    g_free(setup->ca_file);
    g_strfreev(setup->labels);
    g_free(setup->kubelet_ca_file);
    *setup = (UsageSetup){0};
}

GArray *usage_nodes_of(const GPtrArray *nodes)
{
    GArray *all = g_array_sized_new(false, false, sizeof(UsageNode), nodes->len);
    for (guint i = 0; i < nodes->len; i++) {
        const KubeNode *node = nodes->pdata[i];
        UsageNode own = {node->meta.name, node->address, node->kubelet_port};
        g_array_append_val(all, own);
    }
    return all;
}
