#include "core/risk/usage_history.h"

#include <glib.h>

#include "base/vectorised.h"

UsageHistory *usage_history_new(double request)
{
    UsageHistory *tenant = g_new0(UsageHistory, 1);
    tenant->request = request;
    return tenant;
}

UsageHistory *usage_history_add(UsageHistory *tenant, size_t absent, double cores, size_t history)
{
    absent = MIN(absent, history);
    if (tenant->length > 2 * history) {
        memmove(tenant->cores, tenant->cores + tenant->length - history, history * sizeof(float));
        tenant->length = history;
    }
    size_t length = tenant->length + absent + 1;
    if (length > tenant->room) {
        tenant = g_realloc(tenant, sizeof *tenant + (length + length / 2) * sizeof(float));
        tenant->room = length + length / 2;
    }
    memset(tenant->cores + tenant->length, 0, absent * sizeof(float));
    tenant->cores[length - 1] = (float)cores;
    tenant->length = length;
    tenant->samples++;
    return tenant;
}

const float *usage_history_latest(const UsageHistory *tenant, size_t *count)
{
    *count = MIN(*count, tenant->length);
    return tenant->cores + tenant->length - *count;
}

VECTORISED size_t usage_histories_sum(UsageHistories tenants, size_t warm_up, size_t history,
                                      float *sums)
{
    size_t longest = 0;
    memset(sums, 0, history * sizeof *sums);
    for (size_t i = 0; i < tenants.count; i++) {
        size_t count = tenants.at[i]->samples < warm_up ? 0 : history;
        const float *cores = usage_history_latest(tenants.at[i], &count);
        float *tail = sums + history - count;
#pragma omp simd
        for (size_t step = 0; step < count; step++)
            tail[step] += cores[step];
        longest = MAX(longest, count);
    }
    return longest;
}

double usage_histories_requests(UsageHistories tenants, size_t warm_up)
{
    double sum = 0;
    for (size_t i = 0; i < tenants.count; i++)
        sum += tenants.at[i]->samples < warm_up ? tenants.at[i]->request : 0;
    return sum;
}
