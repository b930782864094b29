#include "drivers/kube/like_pods.h"

#include <math.h>

#include "core/risk/peak_model.h"

/* An owner is in one of so many adjacent places. A judgement: a table that is half full then
 * hardly ever drops one. */
#define PLACES 8

static size_t place_of(int64_t key, size_t tried)
{
    return ((size_t)key + tried) % LIKE_PODS_OWNERS;
}

const LikePods *like_pods_find(const LikePodsTable *table, int64_t key)
{
    for (size_t i = 0; key && i < PLACES; i++)
        if (table->at[place_of(key, i)].key == key)
            return &table->at[place_of(key, i)];
    return NULL;
}

static LikePods *find_or_add(LikePodsTable *table, int64_t key)
{
    LikePods *oldest = &table->at[place_of(key, 0)];
    for (size_t i = 0; i < PLACES; i++) {
        LikePods *like = &table->at[place_of(key, i)];
        if (like->key == key)
            return like;
        oldest = oldest->key && (!like->key || like->seen_at < oldest->seen_at) ? like : oldest;
    }
    *oldest = (LikePods){.key = key};
    return oldest;
}

static double week_of(double time)
{
    return floor(time / PEAK_MODEL_HISTORY_SECONDS);
}

void like_pods_observe(LikePodsTable *table, int64_t key, double now, double seconds, double cores,
                       double request)
{
    LikePods *like = find_or_add(table, key);
    if (!like->count)
        like->requests[0] = like->requests[1] = (float)request;
    if (week_of(now) > week_of(like->seen_at)) {
        like->peaks[1] = like->peaks[0];
        like->peaks[0] = 0;
        like->requests[1] = like->requests[0];
        like->requests[0] = (float)request;
    }
    like->requests[0] = fminf(like->requests[0], (float)request);
    like->peaks[0] = fmaxf(like->peaks[0], (float)cores);
    /* Pods that run side by side do not show any more of the day than one does. */
    like->seconds += (float)(like->count ? CLAMP(now - like->seen_at, 0, seconds) : seconds);
    like->seen_at = fmax(like->seen_at, now);
    memmove(like->latest + 1, like->latest, (SERIES_LATEST - 1) * sizeof *like->latest);
    like->latest[0] = (float)cores;
    like->count = MIN(like->count + 1, SERIES_LATEST);
}

double like_pods_peak(const LikePods *like)
{
    return fmaxf(like->peaks[0], like->peaks[1]);
}

double like_pods_request(const LikePods *like)
{
    return fminf(like->requests[0], like->requests[1]);
}

UsageWindow like_pods_window(const LikePods *like)
{
    UsageWindow window = {0};
    for (size_t i = like->count; i-- > 0;)
        usage_window_add(&window, like->latest[i], 0, NULL);
    return window;
}

static bool are_amounts(const float *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!(numbers[i] >= 0 && isfinite(numbers[i])))
            return false;
    return true;
}

bool like_pods_are_sound(const LikePodsTable *table)
{
    for (const LikePods *like = table->at; like < table->at + LIKE_PODS_OWNERS; like++)
        if (!isfinite(like->seen_at) || like->count > SERIES_LATEST ||
            !are_amounts(&like->seconds, 1) || !are_amounts(like->peaks, 2) ||
            !are_amounts(like->requests, 2) || !are_amounts(like->latest, SERIES_LATEST))
            return false;
    return true;
}
