#pragma once

/* The limits that cgroups, v1 or v2, put on this process and its children. */

typedef struct Cgroups Cgroups;

Cgroups *cgroups_open(const char *root);
void cgroups_destroy(Cgroups *cgroups);

/* This process's v2 cgroup if it may make children there, else NULL. */
const char *cgroups_writable(const Cgroups *cgroups);
/* Moves this process out of the cgroup of a job, if it was started from one. */
void cgroups_leave_job(void);

typedef struct {
    double cores;    /* the tightest quota; INFINITY for none */
    double cpu_time; /* used by everything under that quota; NAN if unknown */
} CpuQuota;

CpuQuota cgroups_cpu(const Cgroups *cgroups);

typedef struct {
    double total;
    double available; /* counting cache that can be dropped */
} Memory;

/* Narrows the machine's memory to what the limits allow. */
Memory cgroups_memory(const Cgroups *cgroups, Memory machine);
