/* The extender's answers, which are the scheduler's verdicts and the placer's costs. */

#include "base/hash.h"
#include "base/order.h"
#include "core/sched/placer.h"
#include "drivers/kube/reclaim_state.h"

/* Cores. A pod that requests none still draws power, and ranks nodes as Kubernetes' own default for
 * scoring would have it. */
#define LEAST_REQUEST 0.1

/* A pod is let through to at most so many nodes, since it must be checked and counted on each. A
 * judgement: the scheduler's own preferences still have a choice. */
#define MOST_PASSED 32
/* A search for retries stops after so many checks, and goes on at the next call. A judgement: that
 * is some tens of milliseconds, in which the extender cannot answer. */
#define MOST_CHECKS 20000

static const char no_memory_request[] = "brim: a batch pod must request memory";
static const char not_the_best[] = "brim: another node suits the pod better";

typedef struct {
    TrackedNode *node;
    double cost; /* the lower the better */
    size_t place;
} Ranked;

/* NULL if the pod may start there. */
static const char *refusal(Reclaim *reclaim, double now, TrackedNode *node, Task *task)
{
    tracked_node_renew(reclaim, now, node);
    Verdict verdict = scheduler_check(reclaim->scheduler, now, node->state, task);
    if (!verdict.hold)
        return NULL;
    if (!node->is_known)
        return "brim: the node is not known yet";
    if (tracked_node_is_stale(reclaim, now, node))
        return "brim: the node's usage samples are stale";
    switch (verdict.hold) {
    case HOLD_RESOURCE:
        return verdict.subject == COUNTED_MEMORY ? "brim: the node's memory is all requested"
                                                 : "brim: too little CPU is left to reclaim";
    case HOLD_FULL:
        return "brim: the node's CPU is full";
    case HOLD_COHORT:
        return "brim: like pods that rise together would overload the node";
    default:
        return "brim: the risk of overload is too high";
    }
}

/* NAN for a node that nothing speaks for. */
static double cost_of(Reclaim *reclaim, double now, TrackedNode *node, const Task *task)
{
    if (!node || !node->is_known)
        return NAN;
    tracked_node_renew(reclaim, now, node);
    const NodeState *state = node->state;
    if (!reclaim->rules.specs)
        return state->others + state->sums[0].mean - state->cores;
    /* Nodes stay on for the other pods, so only the rise in power counts. */
    PlacementRules rules = {reclaim->rules.energy_weight, .stays_on = true};
    return isnan(state->idle_watts) ? NAN : placer_brim_task_cost(state, task, &rules);
}

static int compare_ranked(const void *a, const void *b)
{
    const Ranked *first = a, *second = b;
    int order = compare_numbers(first->cost, second->cost);
    /* Among nodes with no power curve, the emptiest. */
    const NodeState *one = first->node->state, *other = second->node->state;
    return order ? order
                 : compare_numbers(one->others + one->sums[0].mean - one->cores,
                                   other->others + other->sums[0].mean - other->cores);
}

static GArray *rank(Reclaim *reclaim, double now, const char *const *names, size_t count,
                    const Task *task)
{
    GArray *ranked = g_array_sized_new(false, false, sizeof(Ranked), (guint)count);
    for (size_t i = 0; i < count; i++) {
        TrackedNode *node = tracked_node(reclaim, names[i]);
        double cost = cost_of(reclaim, now, node, task);
        g_array_append_vals(ranked, &(Ranked){node, isnan(cost) ? INFINITY : cost, i}, 1);
    }
    g_array_sort(ranked, compare_ranked);
    return ranked;
}

/* The scheduler does not say which of the nodes it takes, so a pod counts on all that it was let
 * through to. While one does, the next gets only its best node, or a burst would soon count
 * everywhere. */
void reclaim_filter(Reclaim *reclaim, double now, const KubePod *pod, const char *const *names,
                    size_t count, const char **reasons)
{
    PodRequest request = pod_request(pod);
    bool lacks_memory = request.millicores > 0 && !(request.memory > 0);
    for (size_t i = 0; i < count; i++)
        reasons[i] = lacks_memory ? no_memory_request : NULL;
    reclaim->totals.refused += lacks_memory;
    if (!(request.millicores > 0) || lacks_memory)
        return;
    char key[POD_KEY_SIZE];
    pod_key(key, pod->meta.namespace, pod->meta.name);
    asker_drop(reclaim, key);
    askers_expire(reclaim, now);
    Task task = pod_task(reclaim, &request);
    scheduler_estimate(reclaim->scheduler, now, &task);
    g_autoptr(GArray) ranked = rank(reclaim, now, names, count, &task);
    GPtrArray *nodes = g_ptr_array_new();
    guint most = reclaim->passed.length ? 1 : MOST_PASSED;
    for (guint i = 0; i < ranked->len; i++) {
        const Ranked *at = &g_array_index(ranked, Ranked, i);
        reasons[at->place] =
            nodes->len < most ? refusal(reclaim, now, at->node, &task) : not_the_best;
        if (!reasons[at->place])
            g_ptr_array_add(nodes, at->node);
    }
    bool has_passed = nodes->len > 0;
    for (guint i = 0; !has_passed && i < ranked->len; i++)
        g_ptr_array_add(nodes, g_array_index(ranked, Ranked, i).node);
    ++*(has_passed ? &reclaim->totals.passed : &reclaim->totals.refused);
    asker_add(reclaim, now, pod, nodes, has_passed ? &task : NULL);
}

void reclaim_prioritize(Reclaim *reclaim, double now, const KubePod *pod, const char *const *names,
                        size_t count, int *scores)
{
    PodRequest request = pod_request(pod);
    bool is_batch = request.millicores > 0;
    if (!is_batch)
        request.millicores = MILLICORES * fmax(request.cores, LEAST_REQUEST);
    Task task = pod_task(reclaim, &request);
    scheduler_estimate(reclaim->scheduler, now, &task);
    g_autofree double *costs = g_new(double, count);
    double best = NAN, worst = NAN;
    for (size_t i = 0; i < count; i++) {
        costs[i] = is_batch || reclaim->rules.specs
                       ? cost_of(reclaim, now, g_hash_table_lookup(reclaim->nodes, names[i]), &task)
                       : NAN;
        costs[i] = isfinite(costs[i]) ? costs[i] : NAN;
        best = fmin(best, costs[i]);
        worst = fmax(worst, costs[i]);
    }
    /* Only a node that nothing speaks for gets 0. */
    for (size_t i = 0; i < count; i++) {
        double behind = worst - best > NODE_ROUNDING ? (costs[i] - best) / (worst - best) : 0;
        scores[i] = isnan(costs[i])
                        ? 0
                        : RECLAIM_BEST_SCORE - (int)lround(behind * (RECLAIM_BEST_SCORE - 1));
    }
}

/* It skips nodes that have not changed since the pod was refused, and those that have just refused
 * the same request, as they would for each pod of a Job. */
static bool find_room(Reclaim *reclaim, double now, Asker *asker, int *checks)
{
    int64_t request = hash_key(hash_bytes(hash_number(HASH_START, reclaim->changes),
                                          &asker->request, sizeof asker->request));
    Task task = pod_task(reclaim, &asker->request);
    for (guint i = 0; i < asker->nodes->len; i++) {
        TrackedNode *node = asker->nodes->pdata[i];
        if (node->changed <= asker->checked || node->refused == request)
            continue;
        ++*checks;
        if (!refusal(reclaim, now, node, &task)) {
            asker_promote(reclaim, now, asker, node, &task);
            return true;
        }
        node->refused = request;
    }
    asker->checked = reclaim->changes;
    return false;
}

GPtrArray *reclaim_retries(Reclaim *reclaim, double now)
{
    askers_expire(reclaim, now);
    GPtrArray *keys = g_ptr_array_new_with_free_func(g_free);
    if (reclaim->retried == reclaim->changes)
        return keys;
    int checks = 0;
    for (GList *link = reclaim->waiting.head, *next; link; link = next) {
        if (checks >= MOST_CHECKS)
            return keys;
        next = link->next;
        Asker *asker = link->data;
        if (asker->checked < reclaim->changes && find_room(reclaim, now, asker, &checks))
            g_ptr_array_add(keys, g_strdup(asker->key));
    }
    reclaim->retried = reclaim->changes;
    return keys;
}

ReclaimTotals reclaim_totals(const Reclaim *reclaim)
{
    ReclaimTotals totals = reclaim->totals;
    totals.waiting = reclaim->waiting.length;
    return totals;
}
