#include "usage/lineage.h"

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

static uint64_t name_key(const Track *track)
{
    return scatter(track->name ? (uint64_t)track->name : (uint64_t)(track->request * 1024) + 1);
}

static uint32_t tag_of(uint64_t key)
{
    return (uint32_t)(key >> 32) | 1;
}

/* Where the name is, or else the place to give it. */
static size_t place_of_habit(const Lineage *lineage, uint64_t key)
{
    size_t first = key % (LINEAGE_NAMES / WAYS) * WAYS, least = first;
    for (size_t place = first; place < first + WAYS; place++) {
        if (lineage->habits[place].tag == tag_of(key))
            return place;
        least = lineage->habits[place].steps < lineage->habits[least].steps ? place : least;
    }
    return least;
}

Habit lineage_habit(const Lineage *lineage, const Track *track)
{
    uint64_t key = name_key(track);
    const Habit *habit = &lineage->habits[place_of_habit(lineage, key)];
    return habit->tag == tag_of(key) ? *habit : (Habit){0};
}

static Habit *claim_habit(Lineage *lineage, uint64_t key)
{
    size_t place = place_of_habit(lineage, key);
    if (lineage->habits[place].tag != tag_of(key)) {
        /* Or names that are long gone would hold their places for ever. */
        Habit *set = &lineage->habits[place - place % WAYS];
        for (size_t way = 0; way < WAYS && lineage->habits[place].tag; way++)
            set[way].steps *= 0.9F;
        lineage->habits[place] = (Habit){.tag = tag_of(key)};
    }
    return &lineage->habits[place];
}

/* The ages of one kind of peers lie side by side. */
static uint64_t peer_key(const Track *track, Peers peers)
{
    if (peers == PEERS_BY_NAME)
        return scatter(name_key(track));
    double use = MIN(track->cpu.latest[0] / track->request, 2);
    return scatter(peers == PEERS_ALL ? 1 : 2 + (uint64_t)(LEVELS * sqrt(use) + 0.5));
}

void lineage_fates(const Lineage *lineage, const Track *track, Peers peers, Fate *fates,
                   size_t count)
{
    uint64_t key = peer_key(track, peers);
    for (size_t i = 0; i < count; i++) {
        const Fate *fate = &lineage->fates[(key + track->age + i) % LINEAGE_FATES];
        fates[i] = fate->tag == tag_of(key) ? *fate : (Fate){0};
    }
}

static void add_fate(Lineage *lineage, const Track *track, bool ends, float use)
{
    for (Peers peers = 0; peers < PEER_KINDS; peers++) {
        if (track->age > peer_rules[peers].oldest)
            continue;
        uint64_t key = peer_key(track, peers);
        Fate *fate = &lineage->fates[(key + track->age) % LINEAGE_FATES];
        /* A place goes to the newcomer only once it has worn the holder down. */
        if (fate->tag != tag_of(key) && fate->count > 1) {
            *fate = (Fate){fate->tag, 0.9F * fate->count, 0.9F * fate->ends, 0.9F * fate->use};
            continue;
        }
        float kept = fate->tag == tag_of(key) ? peer_rules[peers].kept : 0;
        *fate = (Fate){tag_of(key), kept * fate->count + 1, kept * fate->ends + (float)ends,
                       kept * fate->use + use};
    }
}

void lineage_observe(Lineage *lineage, const Track *track, double cores, double request)
{
    float x = (float)MIN(cores / request, 1e4);
    add_fate(lineage, track, false, x);
    Habit *habit = claim_habit(lineage, name_key(track));
    habit->steps = MIN(habit->steps + 1, LONG_MEMORY);
    float rate = 1 / habit->steps;
    float before = track->age ? (float)MIN(track->cpu.latest[0] / request, 1e4) : habit->last;
    habit->mean += rate * (x - habit->mean);
    habit->square += rate * (x * x - habit->square);
    habit->busy += rate * ((float)(x > 0.5F) - habit->busy);
    habit->swing += rate * (fabsf(x - before) - habit->swing);
    habit->peak = MAX(x, PEAK_KEPT * habit->peak);
    habit->recent += MAX(rate, 0.1F) * (x - habit->recent);
    habit->last = x;
    if (track->age)
        return;
    habit->starts = MIN(habit->starts + 1, START_MEMORY);
    habit->first += (x - habit->first) / habit->starts;
    habit->first_square += (x * x - habit->first_square) / habit->starts;
}

void lineage_end(Lineage *lineage, const Track *track)
{
    add_fate(lineage, track, true, 0);
}
