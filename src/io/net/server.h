#pragma once

/* Serves a Unix socket from the GLib main loop. No client can make it wait. */

#include "io/net/message.h"

/* The most clients at once, and the time that each has to send its first message. Both are
 * judgements, which keep stuck clients from using up the daemon's descriptors. */
#define SERVER_MAX_PEERS 2048
#define SERVER_GREETING_SECONDS 60

typedef struct Server Server;
typedef struct Peer Peer;

typedef struct {
    void (*received)(Peer *peer, Message *message, void *data);
    void (*caught_up)(Peer *peer, void *data); /* it is no longer behind */
    void (*closed)(Peer *peer, void *data);
    void *data;
} ServerHandlers;

/* NULL, with errno set, on failure. */
Server *server_listen(const char *path, ServerHandlers handlers);
/* Closes every connection without calling the handlers. */
void server_destroy(Server *server);
/* Listens anew if its file has been removed, as cleaners of /tmp do. */
void server_keep_listening(Server *server);
/* Drops the peers that have sent no whole message in SERVER_GREETING_SECONDS. Returns how many
 * peers stay. */
size_t server_sweep(Server *server);

/* 0 if it is in a PID namespace that this process cannot see. */
int peer_pid(const Peer *peer);
void peer_send(Peer *peer, const Message *message);
/* Whether some of what was sent to the peer is still queued. */
bool peer_is_behind(const Peer *peer);
