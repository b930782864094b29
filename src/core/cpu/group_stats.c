#include "core/cpu/group_stats.h"

#include <math.h>

#define WAYS 4
#define LONG_MEMORY 500.0F
#define START_MEMORY 16.0F
#define PEAK_KEPT 0.998F
#define LEVELS 24

static const struct {
    float kept; /* of a fate at each new case */
    size_t oldest;
} peer_rules[PEER_KINDS] = {
    [PEERS_ALL] = {0.998F, 4096},
    [PEERS_AT_LEVEL] = {0.9F, 512},
    [PEERS_BY_NAME] = {0.9F, 48},
};

/* The finaliser of SplitMix64. Its values are stored. */
static uint64_t scatter(uint64_t key)
{
    key = (key ^ (key >> 30)) * 0xbf58476d1ce4e5b9U;
    key = (key ^ (key >> 27)) * 0x94d049bb133111ebU;
    return key ^ (key >> 31);
}

static uint64_t name_key(const UsageWindow *track)
{
    return scatter(track->name ? (uint64_t)track->name : (uint64_t)(track->request * 1024) + 1);
}

static uint32_t tag_of(uint64_t key)
{
    return (uint32_t)(key >> 32) | 1;
}

/* Where the name is, or else the place to give it. */
static size_t place_of_name_stats(const GroupStats *group_stats, uint64_t key)
{
    size_t first = key % (GROUP_STATS_NAMES / WAYS) * WAYS, least = first;
    for (size_t place = first; place < first + WAYS; place++) {
        if (group_stats->names[place].tag == tag_of(key))
            return place;
        least = group_stats->names[place].steps < group_stats->names[least].steps ? place : least;
    }
    return least;
}

NameStats group_stats_name_stats(const GroupStats *group_stats, const UsageWindow *track)
{
    uint64_t key = name_key(track);
    const NameStats *name_stats = &group_stats->names[place_of_name_stats(group_stats, key)];
    return name_stats->tag == tag_of(key) ? *name_stats : (NameStats){0};
}

static NameStats *claim_name_stats(GroupStats *group_stats, uint64_t key)
{
    size_t place = place_of_name_stats(group_stats, key);
    if (group_stats->names[place].tag != tag_of(key)) {
        /* Or names that are long gone would hold their places for ever. */
        NameStats *set = &group_stats->names[place - place % WAYS];
        for (size_t way = 0; way < WAYS && group_stats->names[place].tag; way++)
            set[way].steps *= 0.9F;
        group_stats->names[place] = (NameStats){.tag = tag_of(key)};
    }
    return &group_stats->names[place];
}

/* The ages of one kind of peers lie side by side. */
static uint64_t peer_key(const UsageWindow *track, Peers peers)
{
    if (peers == PEERS_BY_NAME)
        return scatter(name_key(track));
    double use = MIN(track->cpu.latest[0] / track->request, 2);
    return scatter(peers == PEERS_ALL ? 1 : 2 + (uint64_t)(LEVELS * sqrt(use) + 0.5));
}

void group_stats_hazards(const GroupStats *group_stats, const UsageWindow *track, Peers peers,
                         Hazard *hazards, size_t count)
{
    uint64_t key = peer_key(track, peers);
    for (size_t i = 0; i < count; i++) {
        const Hazard *hazard = &group_stats->hazards[(key + track->age + i) % GROUP_STATS_HAZARDS];
        hazards[i] = hazard->tag == tag_of(key) ? *hazard : (Hazard){0};
    }
}

static void add_hazard(GroupStats *group_stats, const UsageWindow *track, bool ends, float use)
{
    for (Peers peers = 0; peers < PEER_KINDS; peers++) {
        if (track->age > peer_rules[peers].oldest)
            continue;
        uint64_t key = peer_key(track, peers);
        Hazard *hazard = &group_stats->hazards[(key + track->age) % GROUP_STATS_HAZARDS];
        /* A place goes to the newcomer only once it has worn the holder down. */
        if (hazard->tag != tag_of(key) && hazard->count > 1) {
            *hazard = (Hazard){hazard->tag, 0.9F * hazard->count, 0.9F * hazard->ends,
                               0.9F * hazard->use};
            continue;
        }
        float kept = hazard->tag == tag_of(key) ? peer_rules[peers].kept : 0;
        *hazard = (Hazard){tag_of(key), kept * hazard->count + 1, kept * hazard->ends + (float)ends,
                           kept * hazard->use + use};
    }
}

void group_stats_observe(GroupStats *group_stats, const UsageWindow *track, double cores,
                         double request)
{
    float x = (float)MIN(cores / request, 1e4);
    add_hazard(group_stats, track, false, x);
    NameStats *name_stats = claim_name_stats(group_stats, name_key(track));
    name_stats->steps = MIN(name_stats->steps + 1, LONG_MEMORY);
    float rate = 1 / name_stats->steps;
    float before = track->age ? (float)MIN(track->cpu.latest[0] / request, 1e4) : name_stats->last;
    name_stats->mean += rate * (x - name_stats->mean);
    name_stats->square += rate * (x * x - name_stats->square);
    name_stats->busy += rate * ((float)(x > 0.5F) - name_stats->busy);
    name_stats->swing += rate * (fabsf(x - before) - name_stats->swing);
    name_stats->peak = MAX(x, PEAK_KEPT * name_stats->peak);
    name_stats->recent += MAX(rate, 0.1F) * (x - name_stats->recent);
    name_stats->last = x;
    if (track->age)
        return;
    name_stats->starts = MIN(name_stats->starts + 1, START_MEMORY);
    name_stats->first += (x - name_stats->first) / name_stats->starts;
    name_stats->first_square += (x * x - name_stats->first_square) / name_stats->starts;
}

void group_stats_end(GroupStats *group_stats, const UsageWindow *track)
{
    add_hazard(group_stats, track, true, 0);
}
