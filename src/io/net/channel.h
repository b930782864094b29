#pragma once

/* A Link that the GLib main loop serves. */

#include "io/net/link.h"

typedef struct Channel Channel;

typedef struct {
    void (*received)(Message *message, void *data); /* must not destroy the channel */
    void (*closed)(void *data);                     /* the last call; it may */
    void (*sent)(void *data);                       /* a backlog has gone; may be NULL */
    void *data;
} ChannelHandlers;

/* It takes the link over. */
Channel *channel_new(Link *link, ChannelHandlers handlers);
/* NULL if nothing listens there. */
Channel *channel_connect(const char *path, ChannelHandlers handlers);
void channel_destroy(Channel *channel);

/* Does nothing for NULL. */
void channel_send(Channel *channel, const Message *message);
/* The same for a message of one struct. */
void channel_tell(Channel *channel, const char *verb, const Field *fields, const void *object);
/* The bytes that it has been given, and those of them that have yet to be sent. */
size_t channel_sent(const Channel *channel);
size_t channel_backlog(const Channel *channel);
/* Hands over all that has come, without waiting for more. */
void channel_drain(Channel *channel);
