#include "core/cpu/group_stats.h"

#include <math.h>

/* The table of names is set-associative, with this many entries in a set. A judgement: few enough
 * to search at every step. */
#define WAYS 4
/* A name's averages span about this many steps, and its first use this many starts. Its peak keeps
 * this share at each step, and so fades over the same 500 steps. These and the other judgements
 * below were checked on the traces of docs/benchmarks.md. */
#define LONG_MEMORY 500.0F
#define START_MEMORY 16.0F
#define PEAK_KEPT 0.998F
/* A name's recent use spans about ten steps. A judgement, between its last value and its mean. */
#define RECENT_RATE 0.1F
/* An entry keeps this share of its weight whenever another key wants its place. A judgement: a busy
 * entry survives some collisions, and an unused one goes after a few dozen. */
#define KEPT_ON_COLLISION 0.9F
/* Use is capped at this many requests, so that its square stays far from overflow. */
#define MOST_USE 1e4
/* Peers are grouped by the square root of their use, in this many levels up to the request. A
 * judgement: levels are then about a twelfth of the request apart at the top, and finer below. */
#define LEVELS 24

/* Judgements: a narrower group of peers forgets sooner and covers fewer ages, since there are many
 * such groups and they share one table. */
static const struct {
    float kept; /* the share of a Hazard that stays at each new case */
    size_t oldest;
} peer_rules[PEER_KINDS] = {
    [PEERS_ALL] = {0.998F, 4096},
    [PEERS_AT_LEVEL] = {0.9F, 512},
    [PEERS_BY_NAME] = {0.9F, 48},
};

/* The finaliser of SplitMix64. Its values are stored. */
static uint64_t mix_bits(uint64_t key)
{
    key = (key ^ (key >> 30)) * 0xbf58476d1ce4e5b9U;
    key = (key ^ (key >> 27)) * 0x94d049bb133111ebU;
    return key ^ (key >> 31);
}

static uint64_t name_key(const UsageWindow *window)
{
    return mix_bits(window->name ? (uint64_t)window->name : (uint64_t)(window->request * 1024) + 1);
}

static uint32_t tag_of(uint64_t key)
{
    return (uint32_t)(key >> 32) | 1;
}

/* Returns the place of the name's entry, or else of the entry to evict for it. */
static size_t place_of_name(const GroupStats *group_stats, uint64_t key)
{
    size_t first = key % (GROUP_STATS_NAMES / WAYS) * WAYS, least = first;
    for (size_t place = first; place < first + WAYS; place++) {
        if (group_stats->names[place].tag == tag_of(key))
            return place;
        least = group_stats->names[place].steps < group_stats->names[least].steps ? place : least;
    }
    return least;
}

NameStats group_stats_of_name(const GroupStats *group_stats, const UsageWindow *window)
{
    uint64_t key = name_key(window);
    const NameStats *stats = &group_stats->names[place_of_name(group_stats, key)];
    return stats->tag == tag_of(key) ? *stats : (NameStats){0};
}

static NameStats *claim_name(GroupStats *group_stats, uint64_t key)
{
    size_t place = place_of_name(group_stats, key);
    if (group_stats->names[place].tag != tag_of(key)) {
        /* Ages the whole set, or names that are long gone would keep their places for ever. */
        NameStats *set = &group_stats->names[place - place % WAYS];
        for (size_t way = 0; way < WAYS && group_stats->names[place].tag; way++)
            set[way].steps *= KEPT_ON_COLLISION;
        group_stats->names[place] = (NameStats){.tag = tag_of(key)};
    }
    return &group_stats->names[place];
}

/* The ages of one kind of peers lie side by side. */
static uint64_t peer_key(const UsageWindow *window, Peers peers)
{
    if (peers == PEERS_BY_NAME)
        return mix_bits(name_key(window));
    double use = MIN(window->cpu.latest[0] / window->request, 2);
    return mix_bits(peers == PEERS_ALL ? 1 : 2 + (uint64_t)(LEVELS * sqrt(use) + 0.5));
}

void group_stats_hazards(const GroupStats *group_stats, const UsageWindow *window, Peers peers,
                         Hazard *hazards, size_t count)
{
    uint64_t key = peer_key(window, peers);
    for (size_t i = 0; i < count; i++) {
        const Hazard *hazard = &group_stats->hazards[(key + window->age + i) % GROUP_STATS_HAZARDS];
        hazards[i] = hazard->tag == tag_of(key) ? *hazard : (Hazard){0};
    }
}

static void add_hazard(GroupStats *group_stats, const UsageWindow *window, bool ends, float use)
{
    for (Peers peers = 0; peers < PEER_KINDS; peers++) {
        if (window->age > peer_rules[peers].oldest)
            continue;
        uint64_t key = peer_key(window, peers);
        Hazard *hazard = &group_stats->hazards[(key + window->age) % GROUP_STATS_HAZARDS];
        /* A new key takes the place only after collisions have decayed the old entry to one
         * case. */
        if (hazard->tag != tag_of(key) && hazard->count > 1) {
            *hazard = (Hazard){hazard->tag, KEPT_ON_COLLISION * hazard->count,
                               KEPT_ON_COLLISION * hazard->ends, KEPT_ON_COLLISION * hazard->use};
            continue;
        }
        float kept = hazard->tag == tag_of(key) ? peer_rules[peers].kept : 0;
        *hazard = (Hazard){tag_of(key), kept * hazard->count + 1, kept * hazard->ends + (float)ends,
                           kept * hazard->use + use};
    }
}

void group_stats_observe(GroupStats *group_stats, const UsageWindow *window, double cores)
{
    float x = (float)MIN(cores / window->request, MOST_USE);
    add_hazard(group_stats, window, false, x);
    NameStats *stats = claim_name(group_stats, name_key(window));
    stats->steps = MIN(stats->steps + 1, LONG_MEMORY);
    float rate = 1 / stats->steps;
    float before =
        window->age ? (float)MIN(window->cpu.latest[0] / window->request, MOST_USE) : stats->last;
    stats->mean += rate * (x - stats->mean);
    stats->square += rate * (x * x - stats->square);
    stats->busy += rate * ((float)(x > 0.5F) - stats->busy);
    stats->swing += rate * (fabsf(x - before) - stats->swing);
    stats->peak = MAX(x, PEAK_KEPT * stats->peak);
    stats->recent += MAX(rate, RECENT_RATE) * (x - stats->recent);
    stats->last = x;
    if (window->age)
        return;
    stats->starts = MIN(stats->starts + 1, START_MEMORY);
    stats->first += (x - stats->first) / stats->starts;
    stats->first_square += (x * x - stats->first_square) / stats->starts;
}

void group_stats_end(GroupStats *group_stats, const UsageWindow *window)
{
    add_hazard(group_stats, window, true, 0);
}
