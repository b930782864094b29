#pragma once

/* A task on a machine, with its use in each of the latest steps. Free it with g_free. */

#include <stddef.h>

typedef struct {
    double request;
    size_t samples; /* steps in which it was present */
    size_t length;
    size_t room;
    float cores[]; /* oldest first, and 0 where it was absent */
} Tenant;

typedef struct {
    const Tenant *const *at;
    size_t count;
} Tenants;

Tenant *tenant_new(double request);
/* Adds a step, after some of absence, and keeps at least the latest history. It may move. */
Tenant *tenant_add(Tenant *tenant, size_t absent, double cores, size_t history);
/* Its latest steps, oldest first. Lowers count to those that it has. */
const float *tenant_latest(const Tenant *tenant, size_t *count);

/* Fills sums with the summed use, in each of the latest history steps, of the tenants that have
 * warm_up samples. Returns how many of them, at the end, any of those tenants goes back. */
size_t tenants_sum(Tenants tenants, size_t warm_up, size_t history, float *sums);
/* The requests of those with fewer than warm_up samples. */
double tenants_requests(Tenants tenants, size_t warm_up);
