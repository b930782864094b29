#pragma once

/* The attributes that a process passes on to its children and cannot freely change. A job gets
 * those of its caller by being started from a spawner that has them. */

#include <stdbool.h>
#include <stdint.h>

#include "base/fields.h"

typedef struct {
    int64_t key;        /* a hash of the members down to namespaces, and a run's session; never 0 */
    char *groups;       /* the group, and then the supplementary ones: "100 27 100" */
    char **hard_limits; /* in the kernel's order */
    int64_t nice;
    bool is_idle;      /* SCHED_IDLE, which an ordinary process cannot leave */
    char *cgroup;      /* as /proc/PID/cgroup has it */
    char *confinement; /* capabilities, seccomp and the security label */
    char *namespaces;  /* with the root folder */

    /* The daemon adds these. */
    char *boot;        /* of the machine or container, which no namespace outlasts */
    char **limited_by; /* the cgroups, its own or above it, that limit memory or CPU */
} Surroundings;

extern const Field surroundings_fields[];

void surroundings_clear(Surroundings *surroundings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Surroundings, surroundings_clear)
Surroundings surroundings_copy(const Surroundings *surroundings);
