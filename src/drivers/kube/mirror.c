#include "drivers/kube/mirror.h"

#include <math.h>

#include "drivers/kube/node_change.h"
#include "drivers/kube/trouble.h"
#include "drivers/kube/watch.h"
#include "io/host/clock.h"

/* Between looks at the watches' health. A judgement: far below MIRROR_BEHIND_SECONDS. */
#define TICK_MS 100

/* Pods may name a node before it exists, and after. */
typedef struct {
    KubeNode *node; /* NULL then */
    int64_t in_use; /* millicores */
    double disturbed_at;
} MirroredNode;

struct Mirror {
    KubeClient *client;
    GMainContext *context;
    GThread *thread;

    /* Only the thread touches these. */
    KubeWatch *node_watch;
    KubeWatch *pod_watch;
    Trouble node_trouble;
    Trouble pod_trouble;
    int must_stop; /* atomic */

    GMutex mutex; /* for the rest. Times are on the steady clock */
    Reclaim *reclaim;
    GHashTable *nodes; /* MirroredNode, by name */
    double current_at;
    double waited_at;
    int64_t waiting;
    bool has_news;
};

static void mirrored_node_destroy(void *data)
{
    MirroredNode *entry = data;
    g_clear_pointer(&entry->node, kube_node_unref);
    g_free(entry);
}

static MirroredNode *entry_of(Mirror *mirror, const char *name)
{
    MirroredNode *entry = g_hash_table_lookup(mirror->nodes, name);
    if (!entry)
        g_hash_table_insert(mirror->nodes, g_strdup(name), entry = g_new0(MirroredNode, 1));
    return entry;
}

static void drop_if_unused(Mirror *mirror, const char *name, const MirroredNode *entry)
{
    if (!entry->node && !entry->in_use)
        g_hash_table_remove(mirror->nodes, name);
}

static void on_node_changed(const void *object, const void *before, void *data)
{
    Mirror *mirror = data;
    const KubeNode *node = object;
    reclaim_set_node(mirror_lock(mirror), node);
    MirroredNode *entry = entry_of(mirror, node->meta.name);
    g_clear_pointer(&entry->node, kube_node_unref);
    entry->node = kube_node_ref(node);
    if (!before || node_published(node) != node_published(before)) {
        entry->disturbed_at = clock_steady();
        mirror->has_news = true;
    }
    mirror_unlock(mirror);
}

static void on_node_gone(const void *object, void *data)
{
    Mirror *mirror = data;
    const KubeNode *node = object;
    reclaim_remove_node(mirror_lock(mirror), node->meta.name);
    MirroredNode *entry = entry_of(mirror, node->meta.name);
    g_clear_pointer(&entry->node, kube_node_unref);
    drop_if_unused(mirror, node->meta.name, entry);
    mirror_unlock(mirror);
}

/* sign is 1 for a pod that comes, and -1 for one that goes. */
static void count_pod(Mirror *mirror, const KubePod *pod, int sign)
{
    int64_t amount = pod ? pod_batch_millicores(pod) : 0;
    if (!amount)
        return;
    mirror->has_news = true;
    if (*pod->node) {
        MirroredNode *entry = entry_of(mirror, pod->node);
        entry->in_use += sign * amount;
        drop_if_unused(mirror, pod->node, entry);
    } else {
        mirror->waiting += sign;
        mirror->waited_at = clock_steady();
    }
}

static void on_pod_changed(const void *object, const void *previous, void *data)
{
    Mirror *mirror = data;
    const KubePod *pod = object, *before = previous;
    reclaim_set_pod(mirror_lock(mirror), clock_unix(), pod);
    count_pod(mirror, pod, 1);
    count_pod(mirror, before, -1);
    if (*pod->node && (!before || !*before->node) && pod_batch_millicores(pod))
        entry_of(mirror, pod->node)->disturbed_at = clock_steady();
    mirror_unlock(mirror);
}

static void on_pod_gone(const void *object, void *data)
{
    Mirror *mirror = data;
    const KubePod *pod = object;
    reclaim_remove_pod(mirror_lock(mirror), pod->meta.namespace, pod->meta.name);
    count_pod(mirror, pod, -1);
    mirror_unlock(mirror);
}

static void on_node_trouble(const GError *error, void *data)
{
    trouble_note(&((Mirror *)data)->node_trouble, "watching nodes", error);
}

static void on_pod_trouble(const GError *error, void *data)
{
    trouble_note(&((Mirror *)data)->pod_trouble, "watching pods", error);
}

static gboolean on_tick(void *data)
{
    Mirror *mirror = data;
    double age =
        fmax(kube_watch_staleness(mirror->node_watch), kube_watch_staleness(mirror->pod_watch));
    mirror_lock(mirror);
    mirror->current_at = clock_steady() - age;
    mirror_unlock(mirror);
    return G_SOURCE_CONTINUE;
}

static void *follow(void *data)
{
    Mirror *mirror = data;
    g_main_context_push_thread_default(mirror->context);
    mirror->node_watch = kube_watch_start(
        mirror->client, KUBE_NODES, &kube_node_kind,
        &(KubeListener){on_node_changed, on_node_gone, NULL, on_node_trouble, mirror});
    mirror->pod_watch = kube_watch_start(
        mirror->client, KUBE_UNFINISHED_PODS, &kube_pod_kind,
        &(KubeListener){on_pod_changed, on_pod_gone, NULL, on_pod_trouble, mirror});
    /* It runs only once the changes that have come are applied. */
    g_autoptr(GSource) tick = g_timeout_source_new(TICK_MS);
    g_source_set_priority(tick, G_PRIORITY_LOW);
    g_source_set_callback(tick, on_tick, mirror, NULL);
    g_source_attach(tick, mirror->context);
    while (!g_atomic_int_get(&mirror->must_stop))
        g_main_context_iteration(mirror->context, true);
    g_source_destroy(tick);
    kube_watch_destroy(mirror->pod_watch);
    kube_watch_destroy(mirror->node_watch);
    g_main_context_pop_thread_default(mirror->context);
    return NULL;
}

Mirror *mirror_start(KubeClient *client, Reclaim *reclaim)
{
    Mirror *mirror = g_new(Mirror, 1);
    *mirror = (Mirror){
        client,
        g_main_context_new(),
        .reclaim = reclaim,
        .nodes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, mirrored_node_destroy),
        .current_at = -INFINITY,
        .waited_at = -INFINITY};
    g_mutex_init(&mirror->mutex);
    mirror->thread = g_thread_new("mirror", follow, mirror);
    return mirror;
}

void mirror_destroy(Mirror *mirror)
{
    if (!mirror)
        return;
    g_atomic_int_set(&mirror->must_stop, true);
    g_thread_join(mirror->thread);
    g_main_context_unref(mirror->context);
    g_hash_table_unref(mirror->nodes);
    g_mutex_clear(&mirror->mutex);
    g_free(mirror);
}

Reclaim *mirror_lock(Mirror *mirror)
{
    g_mutex_lock(&mirror->mutex);
    return mirror->reclaim;
}

void mirror_unlock(Mirror *mirror)
{
    g_mutex_unlock(&mirror->mutex);
}

double mirror_age(const Mirror *mirror)
{
    return clock_steady() - mirror->current_at;
}

int64_t mirror_waiting(const Mirror *mirror)
{
    return mirror->waiting;
}

const KubeNode *mirror_node(const Mirror *mirror, const char *name)
{
    const MirroredNode *entry = g_hash_table_lookup(mirror->nodes, name);
    return entry ? entry->node : NULL;
}

GPtrArray *mirror_nodes(const Mirror *mirror)
{
    GPtrArray *nodes = g_ptr_array_new_with_free_func(kube_node_kind.unref);
    GHashTableIter each;
    g_hash_table_iter_init(&each, mirror->nodes);
    for (void *value; g_hash_table_iter_next(&each, NULL, &value);) {
        const MirroredNode *entry = value;
        if (entry->node)
            g_ptr_array_add(nodes, kube_node_ref(entry->node));
    }
    return nodes;
}

OfferState mirror_offer_state(const Mirror *mirror, const ReclaimNode *node)
{
    const MirroredNode *entry = g_hash_table_lookup(mirror->nodes, node->name);
    double now = clock_steady();
    return (OfferState){.published = node_published(entry->node),
                        .offer = node->offer,
                        .in_use = entry->in_use,
                        .calm_seconds = now - entry->disturbed_at,
                        .quiet_seconds = mirror->waiting ? 0 : now - mirror->waited_at,
                        .is_over = node->is_stale ||
                                   (double)entry->in_use > 1000 * (node->capacity - node->peak)};
}

void mirror_note_news(Mirror *mirror)
{
    mirror->has_news = true;
}

bool mirror_take_news(Mirror *mirror)
{
    bool has_news = mirror->has_news;
    mirror->has_news = false;
    return has_news;
}
