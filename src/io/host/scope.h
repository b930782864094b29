#pragma once

/* A systemd scope for a spawner. Most callers cannot give controllers to cgroups below their own,
 * but the user's service manager delegates them to a scope on request. Such a scope lies outside
 * the caller's cgroup, so it is taken only where the jobs lose nothing by that and escape nothing.
 *
 * Cgroups are named as /proc/PID/cgroup has them. root is "" for the real machine. */

#include <stdbool.h>
#include <stdint.h>

#define CGROUP_MOUNT "/sys/fs/cgroup"
#define SCOPE_SLICE "app.slice"

/* The scope for the spawner with that home and key, whether or not it exists. It is NULL unless the
 * caller is in one of the user's own scopes, such as a login session or a terminal's. Services,
 * containers and Slurm's jobs expect to keep their processes. */
char *scope_for(unsigned uid, const char *home, int64_t key, const char *caller);
/* The same, but NULL unless it exists. */
char *scope_find(const char *root, unsigned uid, const char *home, int64_t key, const char *caller);

/* Whether a logout would kill jobs in the scope that it would spare with the caller. */
bool scope_is_lost_sooner(const char *root, const char *user, const char *caller,
                          const char *scope);
/* Whether the two are under the same limits, apart from pids.max. */
bool scope_has_same_limits(const char *root, const char *caller, const char *scope);
/* The tightest pids.max that only one of the two is under; INFINITY for none. */
double scope_task_limit(const char *root, const char *caller, const char *scope);
