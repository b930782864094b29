#pragma once

/* A task on a machine, with its use in each of the latest steps. Free it with g_free. */

#include <stddef.h>

typedef struct {
    double request;
    size_t samples; /* steps in which it was present */
    size_t length;
    size_t room;
    float cores[]; /* oldest first, and 0 where it was absent */
} UsageHistory;

typedef struct {
    const UsageHistory *const *at;
    size_t count;
} UsageHistories;

UsageHistory *usage_history_new(double request);
/* Adds a step, after some of absence, and keeps at least the latest history. It may move. */
UsageHistory *usage_history_add(UsageHistory *tenant, size_t absent, double cores, size_t history);
/* Its latest steps, oldest first. Lowers count to those that it has. */
const float *usage_history_latest(const UsageHistory *tenant, size_t *count);

/* Fills sums with the summed use, in each of the latest history steps, of the tenants that have
 * warm_up samples. Returns how many of them, at the end, any of those tenants goes back. */
size_t usage_histories_sum(UsageHistories tenants, size_t warm_up, size_t history, float *sums);
/* The requests of those with fewer than warm_up samples. */
double usage_histories_requests(UsageHistories tenants, size_t warm_up);
