#pragma once

/* One task's CPU use in each of its latest steps. Free it with g_free. */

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
/* Appends absent steps of no use and then one of cores, and keeps at least the latest history
 * steps. Returns the struct, which may have moved. */
UsageHistory *usage_history_add(UsageHistory *usage, size_t absent, double cores, size_t history);
/* Makes the latest step, which it must have, at least so high. */
void usage_history_raise(UsageHistory *usage, double cores);
/* Returns its latest count steps, oldest first. Lowers count if it has fewer. */
const float *usage_history_latest(const UsageHistory *usage, size_t *count);

/* Fills sums with the total use in each of the latest history steps, over the tasks that have at
 * least warm_up samples. Returns the length of the longest such history, up to history. */
size_t usage_histories_sum(UsageHistories usages, size_t warm_up, size_t history, float *sums);
/* The total request of the tasks with fewer than warm_up samples. */
double usage_histories_requests(UsageHistories usages, size_t warm_up);
