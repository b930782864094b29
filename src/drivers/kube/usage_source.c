#include "drivers/kube/usage_source.h"

#include "drivers/kube/kubelets.h"

struct UsageSource {
    Prometheus *prometheus; /* one of these two is NULL */
    Kubelets *kubelets;
    Counters *counters;
};

UsageSource *usage_source_open(const UsageSetup *setup, KubeClient *client, GError **error)
{
    g_autoptr(UsageSource) source = g_new0(UsageSource, 1);
    source->counters = counters_new(0);
    if (setup->prometheus && setup->kubelet_ca_file)
        error_set(error, ERROR_USAGE, "give --prometheus or --kubelet-ca, not both");
    else if (setup->prometheus)
        source->prometheus = prometheus_open(setup, error);
    else if (setup->token_file || setup->ca_file || setup->labels)
        error_set(error, ERROR_USAGE, "the options for Prometheus need --prometheus URL");
    else
        source->kubelets = kubelets_open(client, setup->kubelet_ca_file, error);
    return source->prometheus || source->kubelets ? g_steal_pointer(&source) : NULL;
}

void usage_source_destroy(UsageSource *source)
{
    if (!source)
        return;
    prometheus_destroy(source->prometheus);
    kubelets_destroy(source->kubelets);
    counters_destroy(source->counters);
    g_free(source);
}

KubeUsage *usage_source_read(UsageSource *source, const UsageNode *nodes, size_t count,
                             double seconds, GError **error)
{
    if (source->kubelets)
        return kubelets_read(source->kubelets, nodes, count, source->counters, seconds, error);
    return prometheus_usage_latest(source->prometheus, &(UsageScope){nodes, count, NULL, NULL},
                                   source->counters, seconds, error);
}

const char *usage_source_name(const UsageSource *source)
{
    return source->kubelets ? "the kubelets" : prometheus_name(source->prometheus);
}

Prometheus *usage_source_prometheus(const UsageSource *source)
{
    return source->prometheus;
}
