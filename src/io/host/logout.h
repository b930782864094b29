#pragma once

/* Why systemd would kill the processes of this cgroup, as /proc/PID/cgroup has it, when the user
 * logs out, and what to do about it; NULL if it would not. */
const char *logout_danger(const char *root, const char *user, const char *cgroup);
