#pragma once

/* What the pods of each owner have used, so that a new one has a forecast. The space is fixed, and
 * the owners that were seen longest ago make way. Zeroed memory is empty. */

#include <stdbool.h>

#include "core/cpu/usage_window.h"

/* A judgement: the largest cluster that Kubernetes supports has 150,000 pods, and an owner has
 * several. The stored model depends on it. */
#define LIKE_PODS_OWNERS 32768

typedef struct {
    int64_t key; /* 0 while it is unused */
    double seen_at;
    float seconds;               /* for which any of its pods was sampled */
    float peaks[2];              /* of one pod, in each of the last two weeks in which any ran */
    float requests[2];           /* the least, in the same weeks */
    uint32_t count;              /* of the latest */
    float latest[SERIES_LATEST]; /* steps of any of its pods, newest first */
} LikePods;

typedef struct {
    LikePods at[LIKE_PODS_OWNERS];
} LikePodsTable;

/* NULL if no such pod has been seen. */
const LikePods *like_pods_find(const LikePodsTable *table, int64_t key);
/* One step of one pod, which ends now and took so many seconds. */
void like_pods_observe(LikePodsTable *table, int64_t key, double now, double seconds, double cores,
                       double request);
/* The most cores that one of them has used in those weeks. */
double like_pods_peak(const LikePods *like);
/* The least that one of them requested then. */
double like_pods_request(const LikePods *like);
/* Their latest steps, as if one task had taken them. */
UsageWindow like_pods_window(const LikePods *like);
bool like_pods_are_sound(const LikePodsTable *table);
