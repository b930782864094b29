#pragma once

/* Asking the user's service manager for a scope. Only brim-scope may call this, so that no other
 * program has to load libsystemd. */

#include "base/error.h"

/* Moves this process into the delegated scope of that name in SCOPE_SLICE, which is started unless
 * it runs. task_limit is the pids.max that the process would leave behind. If that is the manager's
 * default, the scope gets the same. Any other was set on purpose, so the process stays under it and
 * this fails. */
bool systemd_enter_scope(const char *unit, double task_limit, GError **error);
