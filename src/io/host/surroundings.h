#pragma once

/* Reading this process's surroundings, and comparing two sets of them. */

#include <pwd.h>

#include "base/surroundings.h"

/* A limit on processes and threads from this size up counts as none. A judgement: the defaults of
 * most machines are higher, and a limit that is set on purpose is lower. */
#define AMPLE_TASKS 4096

/* Without the members that the daemon adds. */
Surroundings surroundings_of_self(void);
char *surroundings_groups_at_login(const struct passwd *user);
/* Whether what a client sent, or a store holds, can be used. */
bool surroundings_are_sound(const Surroundings *surroundings);

/* Returns NULL if a spawner with the offered surroundings may start a job that wants the others,
 * because the job's access and limits would be the same. Otherwise it names the difference, such as
 * "groups" or "limits". */
const char *surroundings_obstacle(const Surroundings *offered, const Surroundings *wanted);
/* Whether a daemon would be less restricted in a than in b. It is a strict order, so that two
 * callers cannot keep replacing each other's daemon. */
bool surroundings_are_freer(const Surroundings *a, const Surroundings *b);
