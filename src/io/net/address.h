#pragma once

/* Network addresses as people write them. */

#include <sys/socket.h>

#include "base/error.h"

/* HOST:PORT, [IPV6]:PORT, or a port alone, which means loopback. */
bool address_split(const char *text, char **host, char **port, GError **error);
/* In numbers, with IPv4 as itself also where it came over IPv6. */
char *address_of_peer(const struct sockaddr *peer);
/* All of a host's addresses, in the same form. It may wait for DNS. */
char **address_look_up(const char *host);
