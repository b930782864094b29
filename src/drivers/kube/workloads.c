#include "drivers/kube/workloads.h"

#include <math.h>

/* Kubernetes makes up names from these. */
#define MADE_UP "[bcdfghjklmnpqrstvwxz2456789]"

/* A pod's name is tried in this order, from the shortest ending. */
const WorkloadKind workload_kinds[] = {
    {"StatefulSet", "sts", "/apis/apps/v1", "statefulsets", "spec.template.spec", "-[0-9]+", false},
    {"DaemonSet", "ds", "/apis/apps/v1", "daemonsets", "spec.template.spec", "-" MADE_UP "{5}",
     false},
    {"CronJob", "cj", "/apis/batch/v1", "cronjobs", "spec.jobTemplate.spec.template.spec",
     "-[0-9]{8}(-[0-9]+)?-" MADE_UP "{5}", true},
    /* A name that would pass 63 characters loses the end of its hash, and the dash after it. */
    {"Deployment", "deploy", "/apis/apps/v1", "deployments", "spec.template.spec",
     "-" MADE_UP "{1,10}(-|(?<=^.{58}))" MADE_UP "{5}", false},
    {0},
};

enum {
    KINDS = G_N_ELEMENTS(workload_kinds) - 1
};

const char *const kube_resource_names[KUBE_RESOURCES] = {"cpu", "memory"};

struct Workloads {
    GPtrArray *all;
    GHashTable *by_name; /* KubeWorkload, by "kind/namespace/name" */
    GHashTable *pods;    /* KubePod, by "namespace/name" */
    GRegex *endings[KINDS];
};

const WorkloadKind *workload_kind_named(const char *name)
{
    g_autofree char *bare = g_strndup(name, strcspn(name, "."));
    for (const WorkloadKind *kind = workload_kinds; kind->name; kind++)
        if (!g_ascii_strcasecmp(bare, kind->name) || !g_ascii_strcasecmp(bare, kind->short_name) ||
            !g_ascii_strcasecmp(bare, kind->plural))
            return kind;
    return NULL;
}

static void container_clear(void *container)
{
    g_free(((WorkloadContainer *)container)->name);
}

static void workload_destroy(void *data)
{
    KubeWorkload *workload = data;
    g_array_unref(workload->containers);
    g_ptr_array_unref(workload->pods);
    g_free(workload->kind);
    g_free(workload->namespace);
    g_free(workload->name);
    g_free(workload);
}

Workloads *workloads_new(void)
{
    Workloads *workloads = g_new(Workloads, 1);
    workloads->all = g_ptr_array_new_with_free_func(workload_destroy);
    workloads->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    workloads->pods = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < KINDS; i++) {
        g_autofree char *pattern = g_strconcat(workload_kinds[i].pod_ending, "\\z", NULL);
        workloads->endings[i] = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    }
    return workloads;
}

void workloads_destroy(Workloads *workloads)
{
    if (!workloads)
        return;
    g_hash_table_unref(workloads->by_name);
    g_hash_table_unref(workloads->pods);
    g_ptr_array_unref(workloads->all);
    for (size_t i = 0; i < KINDS; i++)
        g_regex_unref(workloads->endings[i]);
    g_free(workloads);
}

const GPtrArray *workloads_all(const Workloads *workloads)
{
    return workloads->all;
}

const KubeWorkload *workloads_find(const Workloads *workloads, const char *kind,
                                   const char *namespace, const char *name)
{
    g_autofree char *key = g_strjoin("/", kind, namespace, name, NULL);
    return g_hash_table_lookup(workloads->by_name, key);
}

const KubePod *workloads_find_pod(const Workloads *workloads, const char *namespace,
                                  const char *name)
{
    g_autofree char *key = g_strjoin("/", namespace, name, NULL);
    return g_hash_table_lookup(workloads->pods, key);
}

const KubeWorkload *workloads_owner_of(const Workloads *workloads, const char *namespace,
                                       const char *pod)
{
    const KubePod *listed = workloads_find_pod(workloads, namespace, pod);
    if (listed)
        return workloads_find(workloads, listed->workload_kind, namespace, listed->workload);
    const KubeWorkload *owner = NULL;
    for (size_t i = 0; !owner && i < KINDS; i++) {
        g_autofree char *name =
            g_regex_replace_literal(workloads->endings[i], pod, -1, 0, "", 0, NULL);
        if (name && !g_str_equal(name, pod))
            owner = workloads_find(workloads, workload_kinds[i].name, namespace, name);
    }
    return owner;
}

WorkloadContainer *workload_container(const KubeWorkload *workload, const char *name)
{
    for (guint i = 0; i < workload->containers->len; i++)
        if (g_str_equal(g_array_index(workload->containers, WorkloadContainer, i).name, name))
            return &g_array_index(workload->containers, WorkloadContainer, i);
    return NULL;
}

static KubeWorkload *workload_named(Workloads *workloads, const char *kind, const char *namespace,
                                    const char *name)
{
    KubeWorkload *workload = (KubeWorkload *)workloads_find(workloads, kind, namespace, name);
    if (workload)
        return workload;
    workload = g_new(KubeWorkload, 1);
    *workload =
        (KubeWorkload){g_strdup(kind), g_strdup(namespace), g_strdup(name),
                       .containers = g_array_new(false, false, sizeof(WorkloadContainer)),
                       .pods = g_ptr_array_new_with_free_func((GDestroyNotify)kube_pod_unref)};
    g_array_set_clear_func(workload->containers, container_clear);
    g_ptr_array_add(workloads->all, workload);
    g_hash_table_insert(workloads->by_name, g_strjoin("/", kind, namespace, name, NULL), workload);
    return workload;
}

/* NAN if it is not stated, which differs from a stated 0. */
static double amount_in(const json_t *object, const char *list, const char *resource)
{
    return kube_quantity(kube_text(kube_member(object, list), resource));
}

static double first_stated(double first, double second)
{
    return isnan(first) ? second : first;
}

static void apply_range(Allotment *allotment, const json_t *rule, const char *resource)
{
    allotment->limit = first_stated(allotment->limit, amount_in(rule, "default", resource));
    allotment->request =
        first_stated(allotment->request, amount_in(rule, "defaultRequest", resource));
    allotment->least = fmax(allotment->least, amount_in(rule, "min", resource));
    allotment->most = fmin(allotment->most, amount_in(rule, "max", resource));
    allotment->most_ratio =
        fmin(allotment->most_ratio, amount_in(rule, "maxLimitRequestRatio", resource));
}

/* A request defaults to the container's own limit, and only then to a LimitRange's default. */
static Allotment allotment_of(const json_t *container, const char *resource, const char *namespace,
                              const GPtrArray *limit_ranges)
{
    double limit = amount_in(container, "resources.limits", resource);
    Allotment own = {first_stated(amount_in(container, "resources.requests", resource), limit),
                     limit, .most = NAN, .most_ratio = NAN};
    for (guint i = 0; i < limit_ranges->len; i++) {
        const json_t *range = limit_ranges->pdata[i];
        if (!g_str_equal(kube_text(range, "metadata.namespace"), namespace))
            continue;
        const json_t *rules = kube_member(range, "spec.limits");
        for (size_t j = 0; j < json_array_size(rules); j++)
            if (g_str_equal(kube_text(json_array_get(rules, j), "type"), "Container"))
                apply_range(&own, json_array_get(rules, j), resource);
    }
    return (Allotment){fmax(own.request, 0), fmax(own.limit, 0),      own.least,
                       fmax(own.most, 0),    fmax(own.most_ratio, 0), false};
}

static void add_containers(KubeWorkload *workload, const json_t *list, bool are_init,
                           const GPtrArray *limit_ranges)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *object = json_array_get(list, i);
        bool keeps_running = g_str_equal(kube_text(object, "restartPolicy"), "Always");
        WorkloadContainer container = {g_strdup(kube_text(object, "name")),
                                       .role = !are_init       ? KUBE_MAIN
                                               : keeps_running ? KUBE_SIDECAR
                                                               : KUBE_INIT,
                                       .is_in_template = true};
        for (size_t resource = 0; resource < KUBE_RESOURCES; resource++)
            container.of[resource] = allotment_of(object, kube_resource_names[resource],
                                                  workload->namespace, limit_ranges);
        workload->is_batch |=
            json_object_get(kube_member(object, "resources.limits"), KUBE_BATCH_CPU) != NULL;
        g_array_append_val(workload->containers, container);
    }
}

void workloads_add_controller(Workloads *workloads, const WorkloadKind *kind, const json_t *object,
                              const GPtrArray *limit_ranges)
{
    KubeWorkload *workload =
        workload_named(workloads, kind->name, kube_text(object, "metadata.namespace"),
                       kube_text(object, "metadata.name"));
    const json_t *spec = kube_member(object, kind->pod_spec);
    workload->patchable = kind;
    workload->has_pod_resources = json_object_size(kube_member(spec, "resources")) > 0;
    add_containers(workload, kube_member(spec, "initContainers"), true, limit_ranges);
    add_containers(workload, kube_member(spec, "containers"), false, limit_ranges);
}

void workloads_add_pod(Workloads *workloads, const KubePod *pod)
{
    KubeWorkload *workload =
        workload_named(workloads, pod->workload_kind, pod->meta.namespace, pod->workload);
    g_ptr_array_add(workload->pods, kube_pod_ref(pod));
    g_hash_table_insert(workloads->pods, g_strjoin("/", pod->meta.namespace, pod->meta.name, NULL),
                        (KubePod *)pod);
    workload->is_batch |= !workload->patchable && kube_extended(&pod->requests, KUBE_BATCH_CPU) > 0;
    if (workload->newest && !(pod->meta.created > workload->newest->meta.created))
        return;
    /* An older pod may have containers that the next will not, and so another QoS class. */
    workload->newest = pod;
    for (guint i = workload->containers->len; i-- > 0;)
        if (!g_array_index(workload->containers, WorkloadContainer, i).is_in_template)
            g_array_remove_index(workload->containers, i);
    for (const KubeContainer *own = pod->containers; own < pod->containers + pod->container_count;
         own++) {
        if (workload_container(workload, own->name))
            continue;
        WorkloadContainer container = {
            g_strdup(own->name),
            {{.request = own->requests.cores, .limit = own->limits.cores},
             {.request = own->requests.memory, .limit = own->limits.memory}},
            .role = own->role};
        g_array_append_val(workload->containers, container);
    }
}

void workloads_add_autoscaler(Workloads *workloads, const json_t *autoscaler)
{
    const KubeWorkload *workload =
        workloads_find(workloads, kube_text(autoscaler, "spec.scaleTargetRef.kind"),
                       kube_text(autoscaler, "metadata.namespace"),
                       kube_text(autoscaler, "spec.scaleTargetRef.name"));
    const json_t *metrics = kube_member(autoscaler, "spec.metrics");
    for (size_t i = 0; workload && i < json_array_size(metrics); i++) {
        const json_t *metric = json_array_get(metrics, i);
        const json_t *of_one = kube_member(metric, "containerResource");
        const json_t *source = of_one ? of_one : kube_member(metric, "resource");
        if (!kube_member(source, "target.averageUtilization"))
            continue;
        for (guint j = 0; j < workload->containers->len; j++) {
            WorkloadContainer *own = &g_array_index(workload->containers, WorkloadContainer, j);
            for (size_t resource = 0; resource < KUBE_RESOURCES; resource++)
                own->of[resource].is_scaled_on |=
                    g_str_equal(kube_text(source, "name"), kube_resource_names[resource]) &&
                    (!of_one || g_str_equal(kube_text(source, "container"), own->name));
        }
    }
}
