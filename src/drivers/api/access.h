#pragma once

/* Who may ask: those who know the token, by a name that means this machine. */

#include "io/host/home.h"

/* From the home. It is made if there is none. */
char *access_token(const Home *home, GError **error);
/* given may be NULL. It takes as long however much of it is right. */
bool access_token_is(const char *token, const char *given);
/* The token in an Authorization header, which may be NULL; else NULL. */
const char *access_bearer(const char *header);

/* A page elsewhere can point its own name at this machine, and a browser would then let it read the
 * answers. It cannot do that with a number, or with a name that is ours. */
typedef struct {
    bool is_loopback;
    char **names;
} Hosts;

/* address is the one listened on. more may be NULL. */
bool hosts_init(Hosts *hosts, const char *address, char *const *more, GError **error);
void hosts_clear(Hosts *hosts);
/* header may be NULL. The port does not count, since a tunnel changes it. */
bool hosts_allow(const Hosts *hosts, const char *header);
