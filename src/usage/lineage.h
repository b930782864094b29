#pragma once

/* What earlier tasks say of a task: how those of its name used the CPU, and what became of like
 * ones at each age. It has fixed space, and forgets the least used. Zeroed memory knows nothing.
 * Use is in requests. */

#include <stdbool.h>

#include "usage/track.h"

#define LINEAGE_NAMES 16384
#define LINEAGE_FATES 65536

/* Moving averages over the steps of the tasks of one name. */
typedef struct {
    uint32_t tag;
    float steps; /* seen, up to a limit */
    float mean;
    float square;
    float busy; /* the share of steps above a half */
    float swing;
    float peak; /* fading */
    float recent;
    float last;
    float starts; /* seen, up to a limit */
    float first;  /* the use in a task's first step */
    float first_square;
} Habit;

/* What came next for tasks of some age. */
typedef struct {
    uint32_t tag;
    float count; /* fading, as are the next two */
    float ends;
    float use; /* summed over those that went on */
} Fate;

typedef enum {
    PEERS_ALL,
    PEERS_AT_LEVEL, /* whose latest use was about the same */
    PEERS_BY_NAME,
    PEER_KINDS,
} Peers;

typedef struct {
    Habit habits[LINEAGE_NAMES];
    Fate fates[LINEAGE_FATES];
} Lineage;

/* Before the step is added to the track. */
void lineage_observe(Lineage *lineage, const Track *track, double cores, double request);
void lineage_end(Lineage *lineage, const Track *track);

/* Both give zeros where nothing is known. Tasks with no name go by their request. */
Habit lineage_habit(const Lineage *lineage, const Track *track);
/* Fills fates for the track's age and the count - 1 after it. */
void lineage_fates(const Lineage *lineage, const Track *track, Peers peers, Fate *fates,
                   size_t count);
