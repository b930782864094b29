#include "risk/tenant.h"

#include <glib.h>

#include "model/vectorised.h"

Tenant *tenant_new(double request)
{
    Tenant *tenant = g_new0(Tenant, 1);
    tenant->request = request;
    return tenant;
}

Tenant *tenant_add(Tenant *tenant, size_t absent, double cores, size_t history)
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

const float *tenant_latest(const Tenant *tenant, size_t *count)
{
    *count = MIN(*count, tenant->length);
    return tenant->cores + tenant->length - *count;
}

VECTORISED size_t tenants_sum(Tenants tenants, size_t warm_up, size_t history, float *sums)
{
    size_t longest = 0;
    memset(sums, 0, history * sizeof *sums);
    for (size_t i = 0; i < tenants.count; i++) {
        size_t count = tenants.at[i]->samples < warm_up ? 0 : history;
        const float *cores = tenant_latest(tenants.at[i], &count);
        float *tail = sums + history - count;
#pragma omp simd
        for (size_t step = 0; step < count; step++)
            tail[step] += cores[step];
        longest = MAX(longest, count);
    }
    return longest;
}

double tenants_requests(Tenants tenants, size_t warm_up)
{
    double sum = 0;
    for (size_t i = 0; i < tenants.count; i++)
        sum += tenants.at[i]->samples < warm_up ? tenants.at[i]->request : 0;
    return sum;
}
