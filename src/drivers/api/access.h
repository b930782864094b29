#pragma once

/* Access control. A request needs the token, and a Host header that names this machine. */

#include "io/host/home.h"

/* Reads the token from the home, and creates it if there is none. */
char *access_token(const Home *home, GError **error);
/* Compares in constant time. given may be NULL. */
bool access_token_is(const char *token, const char *given);
/* Returns the token in an Authorization header, or NULL. header may be NULL. */
const char *access_bearer(const char *header);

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
