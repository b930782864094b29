#include "core/risk/usage_history.h"

#include <glib.h>

#include "base/vectorised.h"

/* Old steps are dropped once they make up one part in so many. A judgement: a cluster's histories
 * are most of brim's memory, and moving them so seldom costs little. */
#define SLACK_PART 16

UsageHistory *usage_history_new(double request)
{
    UsageHistory *usage = g_new0(UsageHistory, 1);
    usage->request = request;
    return usage;
}

UsageHistory *usage_history_add(UsageHistory *usage, size_t absent, double cores, size_t history)
{
    absent = MIN(absent, history);
    size_t most = history + history / SLACK_PART;
    if (usage->length + absent >= most && usage->length > history) {
        memmove(usage->cores, usage->cores + usage->length - history, history * sizeof(float));
        usage->length = history;
    }
    size_t length = usage->length + absent + 1;
    if (length > usage->room) {
        size_t room = MAX(length, MIN(2 * length, most));
        usage = g_realloc(usage, sizeof *usage + room * sizeof(float));
        usage->room = room;
    }
    memset(usage->cores + usage->length, 0, absent * sizeof(float));
    usage->cores[length - 1] = (float)cores;
    usage->length = length;
    usage->samples++;
    return usage;
}

void usage_history_raise(UsageHistory *usage, double cores)
{
    float *latest = &usage->cores[usage->length - 1];
    *latest = MAX(*latest, (float)cores);
}

const float *usage_history_latest(const UsageHistory *usage, size_t *count)
{
    *count = MIN(*count, usage->length);
    return usage->cores + usage->length - *count;
}

VECTORISED size_t usage_histories_sum(UsageHistories usages, size_t warm_up, size_t history,
                                      float *sums)
{
    size_t longest = 0;
    memset(sums, 0, history * sizeof *sums);
    for (size_t i = 0; i < usages.count; i++) {
        size_t count = usages.at[i]->samples < warm_up ? 0 : history;
        const float *cores = usage_history_latest(usages.at[i], &count);
        float *tail = sums + history - count;
#pragma omp simd
        for (size_t step = 0; step < count; step++)
            tail[step] += cores[step];
        longest = MAX(longest, count);
    }
    return longest;
}

double usage_histories_requests(UsageHistories usages, size_t warm_up)
{
    double sum = 0;
    for (size_t i = 0; i < usages.count; i++)
        sum += usages.at[i]->samples < warm_up ? usages.at[i]->request : 0;
    return sum;
}
