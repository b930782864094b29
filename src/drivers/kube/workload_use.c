#include "drivers/kube/workload_use.h"

#include <math.h>

#define DAY 86400.0 /* seconds */

/* One container of one pod. */
typedef struct {
    ContainerUse *use; /* NULL if it has no workload */
    double requests[KUBE_RESOURCES];
    double peak;
    double last_seen;
    double killed_limit; /* as in PastContainer */
    double killed_time;  /* NAN if only kube-state-metrics knows of a kill */
} Instance;

struct WorkloadUse {
    const Workloads *workloads;
    GHashTable *past;
    GHashTable *uses;      /* ContainerUse, by WorkloadContainer */
    GHashTable *instances; /* Instance, by "namespace/pod/container" */
    PrometheusRange range;
    UseTotals totals;
};

static void container_use_destroy(void *data)
{
    g_array_unref(((ContainerUse *)data)->days);
    g_free(data);
}

WorkloadUse *workload_use_new(const Workloads *workloads, GHashTable *past, PrometheusRange range)
{
    WorkloadUse use = {
        workloads, past, g_hash_table_new_full(NULL, NULL, NULL, container_use_destroy),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free), .range = range};
    return g_memdup2(&use, sizeof use);
}

void workload_use_destroy(WorkloadUse *use)
{
    if (!use)
        return;
    g_hash_table_unref(use->uses);
    g_hash_table_unref(use->instances);
    g_free(use);
}

static ContainerUse *use_of(WorkloadUse *all, const WorkloadContainer *container)
{
    ContainerUse *use = g_hash_table_lookup(all->uses, container);
    if (!use) {
        use = g_new0(ContainerUse, 1);
        use->days = g_array_new(false, true, sizeof(MemoryDay));
        g_hash_table_insert(all->uses, (void *)container, use);
    }
    return use;
}

/* The API knows better than kube-state-metrics, and both better than today's template. */
static void read_pod(Instance *instance, const KubePod *pod, const char *name, double end)
{
    for (size_t i = 0; pod && i < pod->container_count; i++) {
        const KubeContainer *own = &pod->containers[i];
        if (!g_str_equal(own->name, name))
            continue;
        instance->requests[KUBE_CPU] = own->requests.cores;
        instance->requests[KUBE_MEMORY] = own->requests.memory;
        if (!own->was_oom_killed)
            continue;
        instance->killed_limit = own->limits.memory;
        /* A container starts again soon after it was killed. */
        instance->killed_time = !isnan(own->started)        ? own->started
                                : kube_pod_is_finished(pod) ? pod->started
                                                            : end;
    }
}

static Instance *instance_of(WorkloadUse *all, const char *namespace, const char *pod,
                             const char *name)
{
    g_autofree char *key = g_strjoin("/", namespace, pod, name, NULL);
    Instance *instance = g_hash_table_lookup(all->instances, key);
    if (instance)
        return instance;
    instance = g_new(Instance, 1);
    *instance = (Instance){.last_seen = NAN, .killed_limit = NAN, .killed_time = NAN};
    const PastContainer *past = g_hash_table_lookup(all->past, key);
    g_hash_table_insert(all->instances, g_steal_pointer(&key), instance);
    const KubeWorkload *owner = workloads_owner_of(all->workloads, namespace, pod);
    const WorkloadContainer *container = owner ? workload_container(owner, name) : NULL;
    all->totals.ownerless += !owner;
    if (!container)
        return instance;
    instance->use = use_of(all, container);
    instance->use->pods++;
    bool is_recorded = past && !isnan(past->cpu_request);
    instance->requests[KUBE_CPU] =
        is_recorded ? past->cpu_request : container->of[KUBE_CPU].request;
    instance->requests[KUBE_MEMORY] =
        is_recorded ? past->memory_request : container->of[KUBE_MEMORY].request;
    instance->killed_limit = past ? past->killed_limit : NAN;
    read_pod(instance, workloads_find_pod(all->workloads, namespace, pod), name, all->range.end);
    return instance;
}

static MemoryDay *day_at(const WorkloadUse *all, GArray *days, double time)
{
    guint place = (guint)fmax((all->range.end - time) / DAY, 0);
    if (place >= days->len)
        g_array_set_size(days, place + 1);
    return &g_array_index(days, MemoryDay, place);
}

static void hold(Holding *holding, double request, double used, double seconds)
{
    if (isnan(used))
        return;
    holding->requested += request * seconds;
    holding->unused += fmax(request - used, 0) * seconds;
}

static void add_sample(WorkloadUse *all, double now, const KubeSample *sample)
{
    Instance *instance = instance_of(all, sample->namespace, sample->pod, sample->container);
    ContainerUse *use = instance->use;
    if (!use)
        return;
    instance->last_seen = now;
    if (!isnan(sample->memory)) {
        MemoryDay *day = day_at(all, use->days, now);
        day->peak = fmax(day->peak, sample->memory);
        instance->peak = fmax(instance->peak, sample->memory);
    }
    if (sample->is_repeat || isnan(sample->cores))
        return;
    cpu_uses_add(&use->cpu, sample->cores);
    hold(&use->held[KUBE_CPU], instance->requests[KUBE_CPU], sample->cores, sample->seconds);
    hold(&use->held[KUBE_MEMORY], instance->requests[KUBE_MEMORY], sample->memory, sample->seconds);
    use->pod_seconds += sample->seconds;
    if (use->last_step != now)
        use->seconds += fmax(all->range.step, sample->seconds);
    use->last_step = now;
}

bool workload_use_take(void *use, double now, const KubeUsage *usage, GError **error G_GNUC_UNUSED)
{
    WorkloadUse *all = use;
    for (guint i = 0; i < usage->containers->len; i++)
        add_sample(all, now, &g_array_index(usage->containers, KubeSample, i));
    all->totals.seconds += usage->containers->len ? all->range.step : 0;
    return true;
}

/* Samples mostly miss the peak at which a container is killed, so it counts at its limit. */
static void add_kill(void *key G_GNUC_UNUSED, void *value, void *data)
{
    const Instance *instance = value;
    const WorkloadUse *all = data;
    double time = isnan(instance->killed_time) ? instance->last_seen : instance->killed_time;
    if (!instance->use || isnan(instance->killed_limit) || time < all->range.start)
        return;
    MemoryDay *day = day_at(all, instance->use->days, time);
    double had = instance->killed_limit > 0 ? instance->killed_limit : instance->peak;
    day->killed_at = fmax(day->killed_at, had);
    instance->use->kills++;
}

/* A container that is killed as it starts may never have been sampled. */
static void add_unsampled(WorkloadUse *all, const KubeWorkload *workload)
{
    for (guint i = 0; i < workload->pods->len; i++) {
        const KubePod *pod = workload->pods->pdata[i];
        for (size_t j = 0; j < pod->container_count; j++)
            if (pod->containers[j].was_oom_killed)
                instance_of(all, pod->meta.namespace, pod->meta.name, pod->containers[j].name);
    }
}

void workload_use_finish(WorkloadUse *use)
{
    const GPtrArray *workloads = workloads_all(use->workloads);
    for (guint i = 0; i < workloads->len; i++)
        add_unsampled(use, workloads->pdata[i]);
    g_hash_table_foreach(use->instances, add_kill, use);
}

const ContainerUse *workload_use_of(const WorkloadUse *use, const WorkloadContainer *container)
{
    return g_hash_table_lookup(use->uses, container);
}

UseTotals workload_use_totals(const WorkloadUse *use)
{
    return use->totals;
}
