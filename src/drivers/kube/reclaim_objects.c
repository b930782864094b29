/* The nodes and pods that are followed. */

#include "base/hash.h"
#include "drivers/kube/reclaim_state.h"

/* A week's history has at most so many bins, which makes them a quarter of an hour. A judgement:
 * 150,000 pods then take under half a gigabyte. */
#define MOST_BINS 672
/* Seconds. Batch pods are often short, so the scheduler follows them in steps of at most this. A
 * judgement: it is the longest that Prometheus usually waits between scrapes. */
#define LONGEST_TICK 60.0

ReclaimRules reclaim_default_rules(void)
{
    return (ReclaimRules){.risk = 0.01,
                          .step = 300,
                          .horizon = 86400,
                          .warm_up = 7200,
                          .stale = 300,
                          .energy_weight = 0.5};
}

/* Like pods speak for one until its own steps fill its window. */
static void recall(void *data, Task *task, TaskEvidence *known)
{
    Reclaim *reclaim = data;
    const UsageWindow *own = &task->usage.window;
    const LikePods *like = like_pods_find(&reclaim->model->like_pods, own->name);
    if (!like || own->age >= SERIES_LATEST)
        return;
    reclaim->peers = like_pods_window(like);
    known->peers = &reclaim->peers;
}

static void node_free(void *data)
{
    TrackedNode *node = data;
    g_free(node->name);
    g_ptr_array_unref(node->pods);
    g_array_unref(node->open_peaks);
    g_free(node);
}

static void pod_free(void *data)
{
    TrackedPod *pod = data;
    g_free(pod->key);
    g_free(pod->uid);
    g_free(pod->task);
    g_free(pod->history);
    g_free(pod);
}

static GHashTable *index_specs(const GArray *specs)
{
    GHashTable *index = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = specs ? specs->len : 0; i-- > 0;) {
        Node *spec = &g_array_index(specs, Node, i);
        if (spec->model && *spec->model)
            g_hash_table_insert(index, spec->model, spec);
    }
    for (guint i = 0; specs && i < specs->len; i++)
        g_hash_table_insert(index, g_array_index(specs, Node, i).name,
                            &g_array_index(specs, Node, i));
    return index;
}

static size_t steps_in(double seconds, double step)
{
    return (size_t)fmax(1, round(seconds / step));
}

Reclaim *reclaim_new(const ReclaimRules *rules, ReclaimModel *model)
{
    Reclaim *reclaim = g_new(Reclaim, 1);
    ReclaimModel *own_model = model ? NULL : g_new0(ReclaimModel, 1);
    size_t week = steps_in(PEAK_MODEL_HISTORY_SECONDS, rules->step);
    size_t bin_steps = (week + MOST_BINS - 1) / MOST_BINS;
    *reclaim = (Reclaim){.rules = *rules,
                         .limits = {.risk = rules->risk},
                         .model = model ? model : own_model,
                         .own_model = own_model,
                         .specs = index_specs(rules->specs),
                         .nodes = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, node_free),
                         .pods = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, pod_free),
                         .askers = g_hash_table_new(g_str_hash, g_str_equal),
                         .warm_up = steps_in(rules->warm_up, rules->step),
                         .horizon = steps_in(rules->horizon, rules->step),
                         .bin_steps = bin_steps,
                         .bins = week / bin_steps,
                         .step_index = NAN,
                         .tick_index = NAN,
                         .sampled_at = NAN};
    reclaim->forecaster.rise_table = reclaim->model->rises;
    reclaim->margin_units = peak_model_units(&reclaim->model->peaks, rules->risk);
    reclaim->scheduler = scheduler_new(&(SchedulerParams){
        &reclaim->forecaster, &reclaim->model->calibration, .recall = recall, .data = reclaim,
        .step = fmin(rules->step, LONGEST_TICK), .learns = true});
    return reclaim;
}

void reclaim_destroy(Reclaim *reclaim)
{
    if (!reclaim)
        return;
    askers_expire(reclaim, INFINITY);
    scheduler_destroy(reclaim->scheduler);
    g_hash_table_unref(reclaim->askers);
    g_hash_table_unref(reclaim->pods);
    g_hash_table_unref(reclaim->nodes);
    g_hash_table_unref(reclaim->specs);
    g_free(reclaim->own_model);
    g_free(reclaim);
}

TrackedNode *tracked_node(Reclaim *reclaim, const char *name)
{
    TrackedNode *node = g_hash_table_lookup(reclaim->nodes, name);
    if (node)
        return node;
    node = g_new(TrackedNode, 1);
    *node = (TrackedNode){g_strdup(name),
                          scheduler_add_node(reclaim->scheduler, node_new(0, NULL, NULL, 0)),
                          .pods = g_ptr_array_new(),
                          .open_peaks = g_array_new(false, false, sizeof(OpenPeak)),
                          .sampled_at = NAN,
                          .published = -1,
                          .is_due = true};
    g_hash_table_insert(reclaim->nodes, node->name, node);
    return node;
}

void tracked_nodes_sweep(Reclaim *reclaim)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, reclaim->nodes);
    for (TrackedNode *node; g_hash_table_iter_next(&each, NULL, (void **)&node);) {
        if (node->is_known || node->users)
            continue;
        scheduler_remove_node(reclaim->scheduler, node->state);
        g_hash_table_iter_remove(&each);
    }
}

static void mark_changed(Reclaim *reclaim, TrackedNode *node)
{
    node->is_due = true;
    node->changed = ++reclaim->changes;
}

/* An amount that is no number, or is beyond what a double counts exactly, must not spoil a sum. */
static double amount_of(double amount)
{
    return amount > 0 ? fmin(amount, 0x1p46) : 0;
}

void reclaim_set_node(Reclaim *reclaim, const KubeNode *given)
{
    TrackedNode *node = tracked_node(reclaim, given->meta.name);
    const Node *spec = g_hash_table_lookup(reclaim->specs, node->name);
    if (!spec && given->instance_type)
        spec = g_hash_table_lookup(reclaim->specs, given->instance_type);
    double cores = amount_of(given->allocatable.cores),
           memory = amount_of(given->allocatable.memory),
           published = kube_extended(&given->allocatable, KUBE_BATCH_CPU);
    if (!node->is_known || node->state->cores != cores || node->memory != memory ||
        node->spec != spec)
        mark_changed(reclaim, node);
    node->is_known = true;
    node->state->cores = cores;
    node->memory = memory;
    node->spec = spec;
    node->published = isnan(published) ? -1 : (int64_t)amount_of(published);
    node->listing = reclaim->node_listing;
}

void reclaim_remove_node(Reclaim *reclaim, const char *name)
{
    TrackedNode *node = g_hash_table_lookup(reclaim->nodes, name);
    if (node)
        node->is_known = false;
}

void reclaim_published(Reclaim *reclaim, const char *name, int64_t millicores)
{
    TrackedNode *node = g_hash_table_lookup(reclaim->nodes, name);
    if (node)
        node->published = millicores;
}

void reclaim_begin_nodes(Reclaim *reclaim)
{
    reclaim->node_listing++;
}

void reclaim_end_nodes(Reclaim *reclaim)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, reclaim->nodes);
    for (TrackedNode *node; g_hash_table_iter_next(&each, NULL, (void **)&node);)
        node->is_known &= node->listing == reclaim->node_listing;
}

void pod_key(char key[POD_KEY_SIZE], const char *namespace, const char *name)
{
    g_strlcpy(key, namespace, POD_KEY_SIZE);
    g_strlcat(key, "/", POD_KEY_SIZE);
    g_strlcat(key, name, POD_KEY_SIZE);
}

static uint64_t hash_word(uint64_t hash, const char *text)
{
    return text ? hash_bytes(hash, text, strlen(text) + 1) : hash;
}

PodRequest pod_request(const KubePod *pod)
{
    double millicores = amount_of(kube_extended(&pod->requests, KUBE_BATCH_CPU));
    uint64_t hash = hash_word(hash_number(HASH_START, millicores > 0), pod->meta.namespace);
    hash = hash_word(hash_word(hash, pod->workload_kind),
                     pod->workload && *pod->workload ? pod->workload : pod->meta.name);
    for (size_t i = 0; i < pod->container_count; i++)
        if (pod->containers[i].role == KUBE_MAIN)
            hash = hash_word(hash, pod->containers[i].name);
    return (PodRequest){MAX(hash_key(hash), 1), amount_of(pod->requests.cores), ceil(millicores),
                        ceil(amount_of(pod->requests.memory))};
}

Task pod_task(const Reclaim *reclaim, const PodRequest *request)
{
    Task task = task_new(0, request->like, request->millicores / MILLICORES, &reclaim->limits);
    task.needs[COUNTED_MILLICORES] = request->millicores;
    task.needs[COUNTED_MEMORY] = request->memory;
    return task;
}

static void start_counting(Reclaim *reclaim, double now, TrackedPod *pod)
{
    pod->counts = true;
    pod->bound_at = now;
    pod->arrival = ++reclaim->arrivals;
    g_ptr_array_add(pod->node->pods, pod);
    pod->node->is_due = true;
    if (!(pod->request.millicores > 0))
        return;
    pod->task = g_new(Task, 1);
    *pod->task = pod_task(reclaim, &pod->request);
    scheduler_start(reclaim->scheduler, now, pod->task, pod->node->state);
}

static void stop_counting(Reclaim *reclaim, TrackedPod *pod)
{
    if (!pod->counts)
        return;
    /* A pod that is shorter than a step would else teach nothing of its like. */
    if (pod->step_samples && !(pod->task ? pod->task->usage.window.age : pod->steps))
        like_pods_observe(&reclaim->model->like_pods, pod->request.like, pod->sampled_at, 0,
                          pod->step_cores / pod->step_samples, pod->request.cores);
    pod->counts = false;
    pod->step_cores = pod->step_samples = 0;
    g_ptr_array_remove(pod->node->pods, pod);
    mark_changed(reclaim, pod->node);
    if (pod->task)
        scheduler_end(reclaim->scheduler, pod->task);
    g_clear_pointer(&pod->task, g_free);
}

static void release(Reclaim *reclaim, TrackedPod *pod)
{
    stop_counting(reclaim, pod);
    pod->node->users--;
}

static TrackedPod *add_pod(Reclaim *reclaim, const char *key, const KubePod *given,
                           const PodRequest *request)
{
    TrackedPod *pod = g_new(TrackedPod, 1);
    *pod = (TrackedPod){g_strdup(key), g_strdup(given->meta.uid),
                        tracked_node(reclaim, given->node), *request, .sampled_at = NAN};
    pod->node->users++;
    g_hash_table_insert(reclaim->pods, pod->key, pod);
    return pod;
}

/* Its history says nothing of what it will do with more, so that counts in full for a while. */
static void resize(Reclaim *reclaim, double now, TrackedPod *pod, const PodRequest *request)
{
    if (request->cores == pod->request.cores && request->memory == pod->request.memory)
        return;
    double raised = now < pod->raised_until ? pod->raised : 0;
    pod->raised = fmax(0, raised + request->cores - pod->request.cores);
    if (pod->raised > raised)
        pod->raised_until = now + reclaim->rules.warm_up;
    pod->request = *request;
    mark_changed(reclaim, pod->node);
    if (!pod->task)
        return;
    scheduler_remove(reclaim->scheduler, pod->task);
    pod->task->needs[COUNTED_MEMORY] = request->memory;
    scheduler_start(reclaim->scheduler, now, pod->task, pod->node->state);
}

static size_t running_containers(const KubePod *pod)
{
    size_t count = 0;
    for (size_t i = 0; i < pod->container_count; i++)
        count += pod->containers[i].started > 0;
    return count;
}

void reclaim_set_pod(Reclaim *reclaim, double now, const KubePod *given)
{
    char key[POD_KEY_SIZE];
    pod_key(key, given->meta.namespace, given->meta.name);
    PodRequest request = pod_request(given);
    bool is_bound = given->node && *given->node, is_finished = kube_pod_is_finished(given);
    /* The watch may still be telling of an earlier pod with this name. */
    const Asker *asker = g_hash_table_lookup(reclaim->askers, key);
    if (asker && (is_bound || is_finished) && !g_strcmp0(asker->uid, given->meta.uid))
        asker_drop(reclaim, key);
    TrackedPod *pod = g_hash_table_lookup(reclaim->pods, key);
    if (pod && (g_strcmp0(pod->uid, given->meta.uid) || g_strcmp0(pod->node->name, given->node) ||
                pod->request.millicores != request.millicores)) {
        release(reclaim, pod);
        g_hash_table_remove(reclaim->pods, key);
        pod = NULL;
    }
    if (!pod && (!is_bound || is_finished))
        return;
    pod = pod ? pod : add_pod(reclaim, key, given, &request);
    pod->listing = reclaim->pod_listing;
    pod->running_containers = running_containers(given);
    resize(reclaim, now, pod, &request);
    if (is_finished)
        stop_counting(reclaim, pod);
    else if (!pod->counts)
        start_counting(reclaim, now, pod);
}

void reclaim_remove_pod(Reclaim *reclaim, const char *namespace, const char *name)
{
    char key[POD_KEY_SIZE];
    pod_key(key, namespace, name);
    TrackedPod *pod = g_hash_table_lookup(reclaim->pods, key);
    const Asker *asker = g_hash_table_lookup(reclaim->askers, key);
    if (asker && (!pod || !g_strcmp0(asker->uid, pod->uid)))
        asker_drop(reclaim, key);
    if (pod)
        release(reclaim, pod);
    g_hash_table_remove(reclaim->pods, key);
}

void reclaim_begin_pods(Reclaim *reclaim)
{
    reclaim->pod_listing++;
}

void reclaim_end_pods(Reclaim *reclaim)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, reclaim->pods);
    for (TrackedPod *pod; g_hash_table_iter_next(&each, NULL, (void **)&pod);) {
        if (pod->listing == reclaim->pod_listing)
            continue;
        release(reclaim, pod);
        g_hash_table_iter_remove(&each);
    }
}
