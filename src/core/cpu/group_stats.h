#pragma once

/* What earlier tasks say of a task: how those of its name used the CPU, and what became of like
 * ones at each age. It has fixed space, and forgets the least used. Zeroed memory knows nothing.
 * Use is in requests. */

#include <stdbool.h>

#include "core/cpu/usage_window.h"

#define GROUP_STATS_NAMES 16384
#define GROUP_STATS_HAZARDS 65536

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
} NameStats;

/* What came next for tasks of some age. */
typedef struct {
    uint32_t tag;
    float count; /* fading, as are the next two */
    float ends;
    float use; /* summed over those that went on */
} Hazard;

typedef enum {
    PEERS_ALL,
    PEERS_AT_LEVEL, /* whose latest use was about the same */
    PEERS_BY_NAME,
    PEER_KINDS,
} Peers;

typedef struct {
    NameStats names[GROUP_STATS_NAMES];
    Hazard hazards[GROUP_STATS_HAZARDS];
} GroupStats;

/* Before the step is added to the track. */
void group_stats_observe(GroupStats *group_stats, const UsageWindow *track, double cores,
                         double request);
void group_stats_end(GroupStats *group_stats, const UsageWindow *track);

/* Both give zeros where nothing is known. Tasks with no name go by their request. */
NameStats group_stats_name_stats(const GroupStats *group_stats, const UsageWindow *track);
/* Fills fates for the track's age and the count - 1 after it. */
void group_stats_hazards(const GroupStats *group_stats, const UsageWindow *track, Peers peers,
                         Hazard *hazards, size_t count);
