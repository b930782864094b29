#pragma once

/* Beside the token, a request needs a Host header that names this machine. */

#include "base/error.h"

/* The host names to answer to, as a defence against DNS rebinding: another site can point its own
 * name at this machine, and a browser would then let it read the answers. It cannot do that with an
 * IP address or with one of these names. */
typedef struct {
    bool is_loopback;
    char **names;
} Hosts;

/* address is the one listened on. more may be NULL. */
bool hosts_init(Hosts *hosts, const char *address, char *const *more, GError **error);
void hosts_clear(Hosts *hosts);
/* header may be NULL. The port does not count, since a tunnel changes it. */
bool hosts_allow(const Hosts *hosts, const char *header);
