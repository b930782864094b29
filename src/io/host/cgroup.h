#pragma once

/* The limits that cgroups, v1 or v2, put on a process and its children. */

#include <stdbool.h>

/* A cgroup that gives controllers to its children can hold no process itself. Whatever is not a
 * job then stays in this child. */
#define MAIN_CGROUP "brim-main"

typedef struct Cgroups Cgroups;

/* This process's /proc/self/cgroup, as it would be outside the cgroup of a job or MAIN_CGROUP. */
char *cgroups_membership(const char *root);
/* For a process with that membership, or with NULL for this one. */
Cgroups *cgroups_open(const char *root, const char *membership);
void cgroups_destroy(Cgroups *cgroups);

/* Returns the process's v2 cgroup if child cgroups may be made there, else NULL. */
const char *cgroups_writable(const Cgroups *cgroups);
/* Moves this process (0) or a child of it out of the cgroup of a job, if it is in one. */
void cgroups_leave_job(int pid);

/* Moves the processes of a delegated cgroup into MAIN_CGROUP, and gives its children the cpu,
 * memory and pids controllers, as far as it has them. */
void cgroups_enable_controllers(int folder);
/* Takes them from the cgroup and its siblings, so that their parent can hold a process again. */
void cgroups_disable_controllers_above(int folder);

/* Whether the cgroups of jobs under that open folder, which may be -1, have a CPU weight. */
bool cgroups_can_weigh(int parent);
/* Lowers the CPU weight of a job's cgroup to the least, or restores it. A weight counts only
 * against the other jobs under the same parent. Returns false if the job has no cgroup, or the cpu
 * controller is not there. */
bool cgroups_give_way(int parent, int supervisor, bool gives_way);

/* Returns the paths of the cgroups that limit memory or CPU. */
char **cgroups_limiting(const Cgroups *cgroups);
/* The tightest pids.max; INFINITY for none. */
double cgroups_most_tasks(const Cgroups *cgroups);
/* How many more processes and threads pids.max allows; INFINITY for any number. */
double cgroups_spare_tasks(const Cgroups *cgroups);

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
