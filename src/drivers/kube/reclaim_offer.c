/* A node's predicted peak, and what it offers. */

#include "drivers/kube/reclaim_state.h"

/* Offers are multiples of this share of the node, and of at least so many millicores. One that is
 * too low by less than two of them is left. A judgement: each write wakes every watcher of nodes.
 */
#define QUANTUM_SHARE 0.01
#define LEAST_QUANTUM 10
/* A pod of a new kind has shown few of its peaks, so it counts at this share of its unused request
 * more, which fades over so many seconds. Both were chosen on vm-long, with each task replaced by a
 * stranger every two days. */
#define YOUNG_SHARE 0.1
#define YOUNG_SECONDS (3 * 86400.0)

bool tracked_node_is_stale(const Reclaim *reclaim, double now, const TrackedNode *node)
{
    return !node->is_known || !is_fresh(reclaim, now, node->sampled_at);
}

/* NULL until like pods have been seen for a warm-up. */
static const LikePods *like_of(const Reclaim *reclaim, const TrackedPod *pod)
{
    const LikePods *like = like_pods_find(&reclaim->model->like_pods, pod->request.like);
    return like && like->seconds >= reclaim->rules.warm_up ? like : NULL;
}

/* What a pod counts at if its history cannot speak for it; else NAN. */
static double flat_cores(const Reclaim *reclaim, double now, const TrackedPod *pod)
{
    if (pod->task)
        return pod->request.cores;
    bool is_sampled = is_fresh(reclaim, now, pod->sampled_at);
    if (is_sampled && pod->steps >= reclaim->warm_up)
        return NAN;
    const LikePods *like = like_of(reclaim, pod);
    double seen = fmax(pod->peak, pod->cores);
    if (!like)
        return fmax(seen, pod->request.cores);
    /* What it requests beyond its like counts in full, as after a resize. */
    double cores = like_pods_peak(like) + fmax(0, pod->request.cores - like_pods_request(like));
    bool is_silent = !is_sampled && !is_fresh(reclaim, now, pod->bound_at);
    return fmax(fmax(seen, cores), is_silent ? pod->request.cores : 0);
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

/* The cores that pods with less than a week of history may need beyond it. */
typedef struct {
    double like;   /* to reach the peaks of their like */
    double unseen; /* for peaks that no like pod has had the time to show */
} Youth;

static void add_youth(const Reclaim *reclaim, const TrackedPod *pod, Youth *youth)
{
    if (pod->steps >= reclaim->bins * reclaim->bin_steps)
        return;
    const LikePods *like = like_of(reclaim, pod);
    double seconds = fmax((double)pod->steps * reclaim->rules.step, like ? like->seconds : 0);
    youth->like += like ? fmax(0, like_pods_peak(like) - pod->peak) : 0;
    youth->unseen += YOUNG_SHARE * fmax(0, 1 - seconds / YOUNG_SECONDS) *
                     fmax(0, pod->request.cores - pod->peak);
}

static void predict(Reclaim *reclaim, double now, TrackedNode *node)
{
    g_autofree const UsageHistory **histories = g_new(const UsageHistory *, node->pods->len + 1);
    UsageHistories usages = {histories, 0};
    Youth youth = {0};
    double flat = 0;
    node->warming_pods = 0;
    for (guint i = 0; i < node->pods->len; i++) {
        TrackedPod *pod = node->pods->pdata[i];
        double cores = flat_cores(reclaim, now, pod);
        flat += now < pod->raised_until && !pod->task ? pod->raised : 0;
        if (isnan(cores)) {
            histories[usages.count++] = history_of(reclaim, pod);
            add_youth(reclaim, pod, &youth);
        } else {
            flat += cores;
            node->warming_pods += !pod->task && pod->steps < reclaim->warm_up;
        }
    }
    node->basis = peak_model_basis(usages, 1, reclaim->bins);
    node->basis.past_peak += flat;
    node->basis.requests = node->requested;
    /* The margin is learned without this, or young pods would narrow it for all others. */
    PeakBasis basis = node->basis;
    double margin = fmax(0, reclaim->margin_units * basis.unit);
    basis.past_peak += youth.unseen + fmax(0, youth.like - margin);
    node->peak =
        fmax(peak_model_predict(&reclaim->model->peaks, basis, reclaim->margin_units), node->used);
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
