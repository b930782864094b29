#include "drivers/kube/objects.h"

#include <math.h>

/* Kubernetes takes quantities such as 1e400. A judgement: no node has more than this of anything,
 * and sums of such amounts stay finite. */
#define MOST_AMOUNT 1e15
/* A CronJob's Job has its time in minutes since 1970 after its name: this many digits until 2160.
 */
#define CRON_DIGITS 8

const char *const kube_unparsed_keys[] = {"managedFields",
                                          "volumes",
                                          "volumeMounts",
                                          "env",
                                          "envFrom",
                                          "args",
                                          "command",
                                          "ports",
                                          "livenessProbe",
                                          "readinessProbe",
                                          "startupProbe",
                                          "securityContext",
                                          "affinity",
                                          "tolerations",
                                          "images",
                                          "nodeInfo",
                                          NULL};

json_t *kube_member(const json_t *object, const char *path)
{
    for (;;) {
        size_t length = strcspn(path, ".");
        json_t *member = json_object_getn(object, path, length);
        if (!path[length])
            return json_is_null(member) ? NULL : member;
        object = member;
        path += length + 1;
    }
}

const char *kube_text(const json_t *object, const char *path)
{
    const char *text = json_string_value(kube_member(object, path));
    return text ? text : "";
}

double kube_time(const json_t *object, const char *path)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(kube_text(object, path), NULL);
    return time ? (double)g_date_time_to_unix(time) + g_date_time_get_microsecond(time) / 1e6 : NAN;
}

static int whole_number(const json_t *object, const char *path)
{
    json_int_t number = json_integer_value(kube_member(object, path));
    return (int)CLAMP(number, INT_MIN, INT_MAX);
}

static bool says(const json_t *object, const char *path, const char *text)
{
    return g_str_equal(kube_text(object, path), text);
}

/* The first item of an array that has this text under the key, or NULL. */
static const json_t *item_with(const json_t *array, const char *key, const char *text)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (says(json_array_get(array, i), key, text))
            return json_array_get(array, i);
    return NULL;
}

static const json_t *condition_of(const json_t *object, const char *type)
{
    return item_with(kube_member(object, "status.conditions"), "type", type);
}

static const char *label_of(const json_t *object, const char *key)
{
    const char *text =
        json_string_value(json_object_get(kube_member(object, "metadata.labels"), key));
    return text ? text : "";
}

static char **own_pairs(json_t *map)
{
    char **pairs = NULL;
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach(map, key, value)
    {
        if (g_str_has_prefix(key, KUBE_OWN_PREFIX) && json_is_string(value) && !strchr(key, '='))
            pairs = g_environ_setenv(pairs, key, json_string_value(value), true);
    }
    return pairs;
}

static bool read_meta(const json_t *object, KubeMeta *meta, GError **error)
{
    const json_t *metadata = json_object_get(object, "metadata");
    *meta = (KubeMeta){.name = g_strdup(kube_text(metadata, "name")),
                       .namespace = g_strdup(kube_text(metadata, "namespace")),
                       .uid = g_strdup(kube_text(metadata, "uid")),
                       .version = g_strdup(kube_text(metadata, "resourceVersion")),
                       .labels = own_pairs(json_object_get(metadata, "labels")),
                       .annotations = own_pairs(json_object_get(metadata, "annotations")),
                       .created = kube_time(metadata, "creationTimestamp"),
                       .deleted = kube_time(metadata, "deletionTimestamp")};
    return *meta->name || error_set(error, ERROR_FAILED, "it has no name");
}

/* Sets the resources that the list names, and leaves the others. */
static bool read_resources(json_t *list, KubeResources *resources, GError **error)
{
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach(list, name, value)
    {
        bool is_cpu = g_str_equal(name, "cpu"), is_memory = g_str_equal(name, "memory");
        if (!is_cpu && !is_memory && !strchr(name, '/'))
            continue;
        double amount = json_is_number(value)   ? json_number_value(value)
                        : json_is_string(value) ? kube_quantity(json_string_value(value))
                                                : NAN;
        if (isnan(amount))
            return error_set(error, ERROR_FAILED, "its %s is no quantity", name);
        amount = CLAMP(amount, 0, MOST_AMOUNT);
        if (is_cpu)
            resources->cores = amount;
        else if (is_memory)
            resources->memory = amount;
        else
            kube_extended_set(resources, name, amount);
    }
    return true;
}

KubeNode *kube_node_parse(const json_t *object, GError **error)
{
    g_autoptr(KubeNode) node = kube_node_new();
    if (!read_meta(object, &node->meta, error) ||
        !read_resources(kube_member(object, "status.capacity"), &node->capacity, error) ||
        !read_resources(kube_member(object, "status.allocatable"), &node->allocatable, error)) {
        g_prefix_error(error, "cannot read the node '%s': ", node->meta.name);
        return NULL;
    }
    const json_t *address =
        item_with(kube_member(object, "status.addresses"), "type", "InternalIP");
    node->address = g_strdup(kube_text(address, "address"));
    node->instance_type = g_strdup(label_of(object, "node.kubernetes.io/instance-type"));
    node->kubelet_port = whole_number(object, "status.daemonEndpoints.kubeletEndpoint.Port");
    node->is_ready = says(condition_of(object, "Ready"), "status", "True");
    node->is_unschedulable = json_is_true(kube_member(object, "spec.unschedulable"));
    return g_steal_pointer(&node);
}

static double sum(double a, double b)
{
    return a + b;
}

static void combine(KubeResources *into, const KubeResources *other, double (*by)(double, double))
{
    into->cores = by(into->cores, other->cores);
    into->memory = by(into->memory, other->memory);
    for (size_t i = 0; i < other->extended_count; i++) {
        const KubeAmount *item = &other->extended[i];
        kube_extended_set(into, item->name,
                          by(fmax(kube_extended(into, item->name), 0), item->amount));
    }
}

static bool raise_to(KubeResources *resources, json_t *list, GError **error)
{
    g_auto(KubeResources) other = {0};
    bool is_read = read_resources(list, &other, error);
    combine(resources, &other, fmax);
    return is_read;
}

/* While it is resized, a container holds the most of what it asks for, was given and has. */
static bool read_held(const KubeContainer *container, const json_t *status, bool is_infeasible,
                      KubeResources *held, GError **error)
{
    bool has_status = container->role != KUBE_INIT && kube_member(status, "resources");
    if (!has_status || !is_infeasible)
        combine(held, &container->requests, fmax);
    return !has_status || (raise_to(held, kube_member(status, "resources.requests"), error) &&
                           raise_to(held, kube_member(status, "allocatedResources"), error));
}

static bool read_container(const json_t *spec, const json_t *status, bool is_init,
                           KubeContainer *container, GError **error)
{
    *container =
        (KubeContainer){.name = g_strdup(kube_text(spec, "name")),
                        .started = kube_time(status, "state.running.startedAt"),
                        .restarts = whole_number(status, "restartCount"),
                        .role = !is_init                                ? KUBE_MAIN
                                : says(spec, "restartPolicy", "Always") ? KUBE_SIDECAR
                                                                        : KUBE_INIT,
                        .was_oom_killed = says(status, "state.terminated.reason", "OOMKilled") ||
                                          says(status, "lastState.terminated.reason", "OOMKilled")};
    return read_resources(kube_member(spec, "resources.requests"), &container->requests, error) &&
           read_resources(kube_member(spec, "resources.limits"), &container->limits, error);
}

/* An init container runs beside the sidecars before it, and the others run all together. The pod
 * asks for the most of those stages. */
static bool read_containers(const json_t *object, KubePod *pod, GError **error)
{
    const json_t *inits = kube_member(object, "spec.initContainers"),
                 *mains = kube_member(object, "spec.containers");
    size_t init_count = json_array_size(inits), count = init_count + json_array_size(mains);
    bool is_infeasible = says(condition_of(object, "PodResizePending"), "reason", "Infeasible") ||
                         says(object, "status.resize", "Infeasible");
    g_auto(KubeResources) running = {0};
    pod->containers = g_new0(KubeContainer, count);
    pod->container_count = count;
    for (size_t i = 0; i < count; i++) {
        bool is_init = i < init_count;
        const json_t *spec =
            is_init ? json_array_get(inits, i) : json_array_get(mains, i - init_count);
        const json_t *status =
            item_with(kube_member(object, is_init ? "status.initContainerStatuses"
                                                  : "status.containerStatuses"),
                      "name", kube_text(spec, "name"));
        KubeContainer *container = &pod->containers[i];
        g_auto(KubeResources) held = {0};
        if (!read_container(spec, status, is_init, container, error) ||
            !read_held(container, status, is_infeasible, &held, error))
            return false;
        KubeResources *stage = container->role == KUBE_INIT ? &held : &running;
        combine(stage, stage == &held ? &running : &held, sum);
        combine(&pod->requests, stage, fmax);
    }
    return true;
}

/* What the pod asks for as a whole takes the place of its containers' sum, and overhead is added.
 */
static bool read_pod_level(const json_t *object, KubePod *pod, GError **error)
{
    g_auto(KubeResources) overhead = {0};
    if (!read_resources(kube_member(object, "spec.resources.requests"), &pod->requests, error) ||
        !read_resources(kube_member(object, "spec.overhead"), &overhead, error))
        return false;
    combine(&pod->requests, &overhead, sum);
    return true;
}

static void read_owner(const json_t *object, KubePod *pod)
{
    const json_t *owners = kube_member(object, "metadata.ownerReferences"), *owner = NULL;
    for (size_t i = 0; i < json_array_size(owners); i++)
        if (json_is_true(json_object_get(json_array_get(owners, i), "controller")))
            owner = json_array_get(owners, i);
    const char *kind = kube_text(owner, "kind"), *name = kube_text(owner, "name");
    pod->owner_kind = g_strdup(kind);
    pod->owner = g_strdup(name);
    const char *dash = strrchr(name, '-'), *suffix = dash ? dash + 1 : "";
    size_t length = strlen(name);
    if (g_str_equal(kind, "ReplicaSet") && *suffix &&
        g_str_equal(suffix, label_of(object, "pod-template-hash"))) {
        kind = "Deployment";
        length = (size_t)(dash - name);
    } else if (g_str_equal(kind, "Job") && strlen(suffix) == CRON_DIGITS &&
               strspn(suffix, G_CSET_DIGITS) == CRON_DIGITS) {
        kind = "CronJob";
        length = (size_t)(dash - name);
    }
    pod->workload_kind = g_strdup(owner ? kind : "Pod");
    pod->workload = owner ? g_strndup(name, length) : g_strdup(pod->meta.name);
}

static KubePhase phase_of(const json_t *object)
{
    static const char *const names[] = {[KUBE_PENDING] = "Pending",
                                        [KUBE_RUNNING] = "Running",
                                        [KUBE_SUCCEEDED] = "Succeeded",
                                        [KUBE_FAILED] = "Failed"};
    for (KubePhase phase = 0; phase < G_N_ELEMENTS(names); phase++)
        if (says(object, "status.phase", names[phase]))
            return phase;
    return says(object, "status.phase", "") ? KUBE_PENDING : KUBE_UNKNOWN;
}

KubePod *kube_pod_parse(const json_t *object, GError **error)
{
    g_autoptr(KubePod) pod = kube_pod_new();
    if (!read_meta(object, &pod->meta, error) || !read_containers(object, pod, error) ||
        !read_pod_level(object, pod, error)) {
        g_prefix_error(error, "cannot read the pod '%s/%s': ", pod->meta.namespace, pod->meta.name);
        return NULL;
    }
    read_owner(object, pod);
    const json_t *scheduled = condition_of(object, "PodScheduled");
    pod->node = g_strdup(kube_text(object, "spec.nodeName"));
    pod->scheduled =
        says(scheduled, "status", "True") ? kube_time(scheduled, "lastTransitionTime") : NAN;
    pod->started = kube_time(object, "status.startTime");
    pod->priority = whole_number(object, "spec.priority");
    pod->phase = phase_of(object);
    pod->qos = says(object, "status.qosClass", "Guaranteed")   ? KUBE_GUARANTEED
               : says(object, "status.qosClass", "BestEffort") ? KUBE_BEST_EFFORT
                                                               : KUBE_BURSTABLE;
    pod->is_unschedulable = says(scheduled, "reason", "Unschedulable");
    return g_steal_pointer(&pod);
}
