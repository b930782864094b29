#pragma once

/* Reading this process's surroundings, and comparing two sets of them. */

#include <pwd.h>

#include "base/surroundings.h"

/* Without the members that the daemon adds. */
Surroundings surroundings_of_self(void);
char *surroundings_groups_at_login(const struct passwd *user);
/* Whether what a client sent, or a store holds, can be used. */
bool surroundings_are_sound(const Surroundings *surroundings);

/* NULL if a spawner in offered may start a job that was submitted in wanted, because nothing that
 * the job could reach or use would differ. Else what stands in the way: "groups", "limits"... */
const char *surroundings_obstacle(const Surroundings *offered, const Surroundings *wanted);
/* Whether a daemon would be less restricted in a than in b. It is a strict order, so that two
 * callers cannot keep replacing each other's daemon. */
bool surroundings_are_freer(const Surroundings *a, const Surroundings *b);
