#include "drivers/kube/pod_trace.h"

#include <math.h>

#include "base/collector.h"
#include "base/units.h"

/* A pod on one node. Those of a StatefulSet keep their names when they move. */
typedef struct {
    const char *id;
    const char *node; /* NULL if it is left out */
    char *like;       /* its workload; NULL if that is unknown */
    double request;   /* NAN if it is unknown */
    double peak;
    double now;   /* of its latest step */
    double cores; /* in that step */
    double last_row;
} TracedPod;

struct PodTrace {
    const Workloads *workloads;
    GHashTable *nodes;    /* their names */
    GHashTable *requests; /* cores by "namespace/pod", as kube-state-metrics had them */
    GHashTable *pods;     /* TracedPod, by "namespace/pod node" */
    Collector *collector;
    PodCounts counts;
};

static void add_request(void *container, void *past, void *requests)
{
    double request = ((const PastContainer *)past)->cpu_request;
    if (isnan(request))
        return;
    g_autofree char *pod = g_path_get_dirname(container);
    double *cores = g_hash_table_lookup(requests, pod);
    if (!cores) {
        cores = g_new0(double, 1);
        g_hash_table_insert(requests, g_steal_pointer(&pod), cores);
    }
    *cores += request;
}

static void traced_pod_destroy(void *pod)
{
    g_free(((TracedPod *)pod)->like);
    g_free(pod);
}

PodTrace *pod_trace_new(const GPtrArray *nodes, const Workloads *workloads, GHashTable *past)
{
    PodTrace trace = {workloads, g_hash_table_new(g_str_hash, g_str_equal),
                      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, traced_pod_destroy),
                      .collector = collector_new()};
    for (guint i = 0; i < nodes->len; i++)
        g_hash_table_add(trace.nodes, ((const KubeNode *)nodes->pdata[i])->meta.name);
    g_hash_table_foreach(past, add_request, trace.requests);
    return g_memdup2(&trace, sizeof trace);
}

void pod_trace_destroy(PodTrace *trace)
{
    if (!trace)
        return;
    g_hash_table_unref(trace->nodes);
    g_hash_table_unref(trace->requests);
    g_hash_table_unref(trace->pods);
    collector_destroy(trace->collector);
    g_free(trace);
}

static char *id_of(const char *namespace, const char *pod, const char *node)
{
    return g_strconcat(namespace, "/", pod, " ", node, NULL);
}

/* A pod that is gone is taken to have asked for what the pods of its owner do now. */
static double request_of_gone(const PodTrace *trace, const KubeSample *sample,
                              const KubeWorkload *owner)
{
    g_autofree char *key = g_strjoin("/", sample->namespace, sample->pod, NULL);
    const double *cores = g_hash_table_lookup(trace->requests, key);
    return cores ? *cores : owner && owner->newest ? owner->newest->requests.cores : NAN;
}

static TracedPod *pod_of(PodTrace *trace, const KubeSample *sample)
{
    const KubePod *listed = workloads_find_pod(trace->workloads, sample->namespace, sample->pod);
    const char *node = g_hash_table_lookup(trace->nodes, sample->node);
    /* A series may name its node in a way of its own. A StatefulSet's earlier pod had the same
     * name, and may have run elsewhere. */
    if (!node && listed &&
        !(g_str_equal(listed->workload_kind, "StatefulSet") && sample->time < listed->meta.created))
        node = g_hash_table_lookup(trace->nodes, listed->node);
    g_autofree char *id = id_of(sample->namespace, sample->pod, node ? node : "");
    TracedPod *pod = g_hash_table_lookup(trace->pods, id);
    if (pod)
        return pod;
    const KubeWorkload *owner =
        workloads_owner_of(trace->workloads, sample->namespace, sample->pod);
    pod = g_new(TracedPod, 1);
    *pod =
        (TracedPod){id,
                    owner && owner->is_batch ? NULL : node,
                    owner ? g_strjoin("/", owner->kind, owner->namespace, owner->name, NULL) : NULL,
                    listed ? listed->requests.cores : request_of_gone(trace, sample, owner),
                    .now = NAN,
                    .last_row = NAN};
    g_hash_table_insert(trace->pods, g_steal_pointer(&id), pod);
    trace->counts.gone += pod->node && !listed;
    trace->counts.without_request += pod->node && isnan(pod->request);
    trace->counts.without_node += !listed && !*sample->node;
    return pod;
}

static void add_row(PodTrace *trace, TracedPod *pod)
{
    pod->peak = fmax(pod->peak, pod->cores);
    pod->last_row = pod->now;
    UsageSample row = usage_sample_blank();
    row.task = pod->id;
    row.name = pod->like;
    row.machine = pod->node;
    row.time = pod->now;
    row.cpu = pod->cores;
    row.request = isnan(pod->request) ? pod->peak : pod->request;
    collector_add(trace->collector, &row);
}

bool pod_trace_take(void *data, double now, const KubeUsage *usage, GError **error)
{
    PodTrace *trace = data;
    g_autoptr(GPtrArray) present = g_ptr_array_new();
    for (guint i = 0; i < usage->containers->len; i++) {
        const KubeSample *sample = &g_array_index(usage->containers, KubeSample, i);
        /* The last sample of a container that has ended lingers for some minutes. */
        TracedPod *pod = sample->is_repeat ? NULL : pod_of(trace, sample);
        if (!pod || !pod->node)
            continue;
        if (pod->now != now) {
            pod->now = now;
            pod->cores = 0;
            g_ptr_array_add(present, pod);
        }
        pod->cores += sample->cores;
    }
    for (guint i = 0; i < present->len; i++)
        if (!isnan(((const TracedPod *)present->pdata[i])->cores))
            add_row(trace, present->pdata[i]);
    return collector_count(trace->collector) <= POD_TRACE_MOST_SAMPLES ||
           error_set(error, ERROR_USAGE,
                     "the history is over the limit of %s steps of pods; give a shorter --since, "
                     "or pick some nodes with --selector",
                     units_count(POD_TRACE_MOST_SAMPLES).text);
}

Trace *pod_trace_finish(PodTrace *trace, double step)
{
    g_autoptr(Collector) collector = g_steal_pointer(&trace->collector);
    return collector_count(collector) ? collector_finish(collector, step) : NULL;
}

bool pod_trace_has(const PodTrace *trace, const KubePod *pod, double since)
{
    g_autofree char *id = id_of(pod->meta.namespace, pod->meta.name, pod->node);
    const TracedPod *traced = g_hash_table_lookup(trace->pods, id);
    return traced && traced->last_row >= since;
}

PodCounts pod_trace_counts(const PodTrace *trace)
{
    return trace->counts;
}
