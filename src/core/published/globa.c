/* Globa, Hvozdetska, Prokopets and Stepurin: of the nodes that have room and would meet the
 * deadline, the one with most points from two rankings, by the rise in power and by speed. */

#include <math.h>

#include "core/energy/power.h"
#include "core/sched/placer.h"

#define DIGIT_BITS 11
#define DIGITS (1U << DIGIT_BITS)
#define KEYS_A_WATT 1024

typedef struct {
    uint32_t key; /* the greater the rise in power, the smaller */
    uint32_t points;
    uint32_t node;
} Entrant;

/* qsort would take over a millisecond for a large cluster. Returns the array that is sorted. */
static Entrant *sort_by_key(Entrant *from, Entrant *to, size_t count)
{
    for (unsigned shift = 0; shift < 32; shift += DIGIT_BITS) {
        uint32_t places[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            places[(from[i].key >> shift) % DIGITS + 1]++;
        for (size_t digit = 0; digit < DIGITS; digit++)
            places[digit + 1] += places[digit];
        for (size_t i = 0; i < count; i++)
            to[places[(from[i].key >> shift) % DIGITS]++] = from[i];
        Entrant *sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}

static uint32_t key_of(const Berth *berth, const Lodger *task)
{
    const Node *node = berth->node;
    double rise =
        power_at(&node->curve, (berth->expected + task->request) / node->cores) - berth->watts;
    return isnan(rise) ? 0 : (uint32_t)CLAMP(INT32_MAX - rise * KEYS_A_WATT, 1, UINT32_MAX);
}

/* What matters of a node. They are looked at in their own order, which memory serves fastest. */
typedef struct {
    float speed; /* 0 if it has no room */
    uint32_t key;
    bool is_late;
} Look;

static size_t choose(Fleet *fleet, const Lodger *task, size_t waiting G_GNUC_UNUSED)
{
    g_autofree Look *looks = g_new0(Look, fleet->count);
    for (size_t node = 0; node < fleet->count; node++) {
        const Berth *berth = &fleet->berths[node];
        if (berth_fits(berth, task))
            looks[node] =
                (Look){(float)berth->node->speed, key_of(berth, task), berth_is_late(berth, task)};
    }
    g_autofree Entrant *entrants = g_new(Entrant, 2 * fleet->count);
    size_t count = 0, fastest = NO_NODE;
    uint32_t points = 0;
    for (size_t i = 0; i < fleet->count; i++) {
        size_t node = fleet->by_speed[i];
        if (looks[node].speed == 0)
            continue;
        if (fastest != NO_NODE && looks[node].speed > looks[fastest].speed)
            points = (uint32_t)count;
        fastest = node;
        if (!looks[node].is_late)
            entrants[count++] = (Entrant){looks[node].key, points, (uint32_t)node};
    }
    /* The paper would drop a task that is late everywhere. Here it is as little late as it can be.
     */
    if (!count)
        return fastest;
    Entrant *ranked = sort_by_key(entrants, entrants + fleet->count, count), *best = ranked;
    for (size_t i = 0, worse = 0; i < count; i++) {
        worse = ranked[i].key > ranked[worse].key ? i : worse;
        ranked[i].points += (uint32_t)worse;
        best = ranked[i].points >= best->points ? &ranked[i] : best;
    }
    return best->node;
}

const Placer placer_rank = {"rank", false, choose};

const Placer *const placers[] = {&placer_round_robin, &placer_rank, &placer_brim, NULL};
