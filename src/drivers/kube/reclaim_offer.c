/* A node's predicted peak, and what it offers. */

#include "drivers/kube/reclaim_state.h"

/* Offers are multiples of this share of the node, and of at least so many millicores. One that is
 * too low by less than two of them is left. A judgement: each write wakes every watcher of nodes.
 */
#define QUANTUM_SHARE 0.01
#define LEAST_QUANTUM 10

bool tracked_node_is_stale(const Reclaim *reclaim, double now, const TrackedNode *node)
{
    return !node->is_known || !is_fresh(reclaim, now, node->sampled_at);
}

/* The most that a like pod has used; NAN until they have been seen for a warm-up. */
static double like_peak(const Reclaim *reclaim, const TrackedPod *pod)
{
    const LikePods *like = like_pods_find(&reclaim->model->like_pods, pod->request.like);
    return like && like->seconds >= reclaim->rules.warm_up ? like_pods_peak(like) : NAN;
}

/* What a pod counts at if its history cannot speak for it; else NAN. */
static double flat_cores(const Reclaim *reclaim, double now, const TrackedPod *pod)
{
    if (pod->task)
        return pod->request.cores;
    bool is_sampled = is_fresh(reclaim, now, pod->sampled_at);
    if (is_sampled && pod->steps >= reclaim->warm_up)
        return NAN;
    double like = like_peak(reclaim, pod), seen = fmax(pod->peak, pod->cores);
    bool is_silent = !is_sampled && !is_fresh(reclaim, now, pod->bound_at);
    return fmax(fmax(seen, like), is_silent || isnan(like) ? pod->request.cores : 0);
}

/* Histories are lined up by their ends, so one that lacks the latest bins gets them blank. */
static const UsageHistory *history_of(const Reclaim *reclaim, TrackedPod *pod)
{
    size_t bin = reclaim->step / reclaim->bin_steps;
    if (bin > pod->bin)
        pod->history = usage_history_add(pod->history, bin - pod->bin - 1, 0, reclaim->bins);
    pod->bin = bin;
    pod->history->request = pod->request.cores;
    return pod->history;
}

static void predict(Reclaim *reclaim, double now, TrackedNode *node)
{
    g_autofree const UsageHistory **histories = g_new(const UsageHistory *, node->pods->len + 1);
    UsageHistories usages = {histories, 0};
    double flat = 0;
    node->warming_pods = 0;
    for (guint i = 0; i < node->pods->len; i++) {
        TrackedPod *pod = node->pods->pdata[i];
        double cores = flat_cores(reclaim, now, pod);
        flat += now < pod->raised_until && !pod->task ? pod->raised : 0;
        if (!isnan(cores)) {
            flat += cores;
            node->warming_pods += !pod->task && pod->steps < reclaim->warm_up;
            continue;
        }
        histories[usages.count++] = history_of(reclaim, pod);
        /* It has not seen a whole day yet, but its like may have. */
        if (pod->steps < reclaim->horizon)
            flat += fmax(0, like_peak(reclaim, pod) - pod->peak);
    }
    node->basis = peak_model_basis(usages, 1, reclaim->bins);
    node->basis.past_peak += flat;
    node->basis.requests = node->requested;
    node->peak = fmax(
        peak_model_predict(&reclaim->model->peaks, node->basis, reclaim->margin_units), node->used);
}

static void add_up(const Reclaim *reclaim, double now, TrackedNode *node)
{
    node->used = node->batch_used = node->requested = node->other_memory = 0;
    node->batch_pods = 0;
    node->has_unseen_pod = false;
    for (guint i = 0; i < node->pods->len; i++) {
        const TrackedPod *pod = node->pods->pdata[i];
        if (is_fresh(reclaim, now, pod->sampled_at))
            *(pod->task ? &node->batch_used : &node->used) += pod->cores;
        node->requested += pod->request.cores;
        node->other_memory += pod->task ? 0 : pod->request.memory;
        node->batch_pods += pod->task != NULL;
        node->has_unseen_pod |= !pod->task && isnan(pod->sampled_at);
    }
}

void tracked_node_renew(Reclaim *reclaim, double now, TrackedNode *node)
{
    NodeState *state = node->state;
    if (node->is_due) {
        add_up(reclaim, now, node);
        predict(reclaim, now, node);
        node_set_spec(state, node->spec, node->used);
        node->is_due = false;
    }
    bool is_stale = tracked_node_is_stale(reclaim, now, node);
    state->others = is_stale ? node->requested : node->peak;
    state->pool.capacity[COUNTED_MILLICORES] =
        is_stale ? 0 : floor(fmax(0, state->cores - node->peak) * MILLICORES + NODE_ROUNDING);
    state->pool.capacity[COUNTED_MEMORY] = node->memory - node->other_memory;
}

/* Never above what is free at the risk, and never below what is held: a kubelet that restarts
 * kills the pods that no longer fit. */
static int64_t offer_of(const TrackedNode *node, int64_t held)
{
    int64_t free = (int64_t)node->state->pool.capacity[COUNTED_MILLICORES];
    int64_t quantum = MAX(llround(QUANTUM_SHARE * node->state->cores * MILLICORES), LEAST_QUANTUM);
    if (node->published >= held && node->published <= free && free - node->published < 2 * quantum)
        return node->published;
    return MAX(free / quantum * quantum, held);
}

static ReclaimNode describe(Reclaim *reclaim, double now, TrackedNode *node)
{
    tracked_node_renew(reclaim, now, node);
    bool is_stale = tracked_node_is_stale(reclaim, now, node);
    int64_t held = llround(node->state->pool.used[COUNTED_MILLICORES]);
    return (ReclaimNode){.name = node->name,
                         .capacity = node->state->cores,
                         .requested = node->requested,
                         .used = is_stale ? NAN : node->used,
                         .peak = node->state->others,
                         .batch_used = is_stale ? NAN : node->batch_used,
                         .sample_age = now - node->sampled_at,
                         .held = held,
                         .offer = offer_of(node, held),
                         .published = node->published,
                         .pods = (int)node->pods->len,
                         .batch_pods = node->batch_pods,
                         .warming_pods = node->warming_pods,
                         .is_stale = is_stale};
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const ReclaimNode *)a)->name, ((const ReclaimNode *)b)->name);
}

GArray *reclaim_nodes(Reclaim *reclaim, double now)
{
    askers_expire(reclaim, now);
    GArray *all = g_array_new(false, false, sizeof(ReclaimNode));
    GHashTableIter each;
    g_hash_table_iter_init(&each, reclaim->nodes);
    for (TrackedNode *node; g_hash_table_iter_next(&each, NULL, (void **)&node);) {
        if (!node->is_known)
            continue;
        ReclaimNode described = describe(reclaim, now, node);
        g_array_append_val(all, described);
    }
    g_array_sort(all, compare_names);
    return all;
}

bool reclaim_node(Reclaim *reclaim, double now, const char *name, ReclaimNode *described)
{
    TrackedNode *node = g_hash_table_lookup(reclaim->nodes, name);
    if (!node || !node->is_known)
        return false;
    askers_expire(reclaim, now);
    *described = describe(reclaim, now, node);
    return true;
}
