#pragma once

/* Why systemd would kill this process and its children when the user logs out, and what to do
 * about it; NULL if it would not. */
const char *logout_danger(const char *root, const char *user);
