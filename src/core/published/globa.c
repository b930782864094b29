/* Globa, Hvozdetska, Prokopets and Stepurin: of the nodes that have room and would meet the
 * deadline, the one with most points from two rankings, by the rise in power and by speed. */

#include <math.h>

#include "core/energy/power.h"
#include "core/published/globa.h"
#include "core/sched/placer.h"

/* The radix sort takes three passes of this many bits, on keys that are exact to a milliwatt. */
#define DIGIT_BITS 11
#define DIGITS (1U << DIGIT_BITS)
#define KEYS_A_WATT 1024
/* Speeds that differ by a millionth get other keys. */
#define KEYS_A_LOG_SPEED 1e6

typedef struct {
    uint32_t key; /* the better the node, the greater */
    uint32_t points;
    uint32_t node;
} RankedNode;

/* qsort would take over a millisecond for a large cluster. Returns the array that is sorted. */
static RankedNode *sort_by_key(RankedNode *from, RankedNode *to, size_t count)
{
    for (unsigned shift = 0; shift < 32; shift += DIGIT_BITS) {
        uint32_t places[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            places[(from[i].key >> shift) % DIGITS + 1]++;
        for (size_t digit = 0; digit < DIGITS; digit++)
            places[digit + 1] += places[digit];
        for (size_t i = 0; i < count; i++)
            to[places[(from[i].key >> shift) % DIGITS]++] = from[i];
        RankedNode *sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}

static uint32_t key_of(const NodeState *node, const Task *task)
{
    double load = (node->sums[0].mean + task_request(task)) / node->cores;
    double rise = power_at(&node->spec->curve, load) - node->watts;
    return isnan(rise) ? 0 : (uint32_t)CLAMP(INT32_MAX - rise * KEYS_A_WATT, 1, UINT32_MAX);
}

/* Each node gets a point for every one that is worse. Returns the array that is sorted. */
static RankedNode *award_points(RankedNode *entrants, RankedNode *scratch, size_t count)
{
    RankedNode *ranked = sort_by_key(entrants, scratch, count);
    for (size_t i = 0, worse = 0; i < count; i++) {
        worse = ranked[i].key > ranked[worse].key ? i : worse;
        ranked[i].points += (uint32_t)worse;
    }
    return ranked;
}

static NodeState *by_ranks(const Cluster *cluster, const Task *task)
{
    NodeState *const *nodes = (NodeState *const *)cluster->nodes->pdata, *fastest = NULL;
    size_t size = cluster->nodes->len, count = 0;
    g_autofree RankedNode *entrants = g_new(RankedNode, 2 * size);
    g_autofree uint32_t *power_keys = g_new(uint32_t, size);
    for (uint32_t i = 0; i < size; i++) {
        if (!node_fits_request(nodes[i], task))
            continue;
        fastest = fastest && fastest->log_speed > nodes[i]->log_speed ? fastest : nodes[i];
        power_keys[i] = key_of(nodes[i], task);
        if (!node_is_late(nodes[i], task))
            entrants[count++] =
                (RankedNode){(uint32_t)(INT32_MAX + nodes[i]->log_speed * KEYS_A_LOG_SPEED), 0, i};
    }
    /* The paper drops a task that is late everywhere. Here it is as little late as it can be. */
    if (!count)
        return fastest;
    RankedNode *ranked = award_points(entrants, entrants + size, count);
    for (size_t i = 0; i < count; i++)
        ranked[i].key = power_keys[ranked[i].node];
    ranked = award_points(ranked, ranked == entrants ? entrants + size : entrants, count);
    const RankedNode *best = ranked;
    for (size_t i = 0; i < count; i++)
        best = ranked[i].points >= best->points ? &ranked[i] : best;
    return nodes[best->node];
}

static NodeState *next_in_turn(const Cluster *cluster, const Task *task)
{
    for (guint i = 1; i <= cluster->nodes->len; i++) {
        NodeState *node = cluster->nodes->pdata[(cluster->latest_node + i) % cluster->nodes->len];
        if (node_fits_request(node, task))
            return node;
    }
    return NULL;
}

const Placer placer_round_robin = {"round-robin", false, next_in_turn};
const Placer placer_rank = {"rank", false, by_ranks};

const Placer *const placers[] = {&placer_round_robin, &placer_rank, &placer_brim, NULL};
