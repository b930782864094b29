#pragma once

/* Statistics of earlier tasks: the CPU use of those with each name, and how often similar tasks
 * ended at each age. The space is fixed, and the least used entries are evicted. Use is measured in
 * requests. A zeroed struct is empty. */

#include <stdbool.h>

#include "core/cpu/usage_window.h"

/* The sizes of the two hash tables, on which the model file depends. A judgement: they hold
 * thousands of names in under 2 MB. */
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
    float peak; /* decays at each step */
    float recent;
    float last;
    float starts; /* seen, up to a limit */
    float first;  /* the use in a task's first step */
    float first_square;
} NameStats;

/* What came next for tasks of some age. */
typedef struct {
    uint32_t tag;
    float count; /* this and the next two decay with each new case */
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

/* Call it before the step is added to the window. */
void group_stats_observe(GroupStats *group_stats, const UsageWindow *window, double cores);
void group_stats_end(GroupStats *group_stats, const UsageWindow *window);

/* Both give zeros where nothing is known. Tasks with no name go by their request. */
NameStats group_stats_of_name(const GroupStats *group_stats, const UsageWindow *window);
/* Fills hazards for the window's age and the count - 1 ages after it. */
void group_stats_hazards(const GroupStats *group_stats, const UsageWindow *window, Peers peers,
                         Hazard *hazards, size_t count);
