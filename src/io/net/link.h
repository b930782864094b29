#pragma once

/* One end of a connection on a Unix socket, with its buffers. Both ends must have the same user. */

#include "io/net/message.h"

typedef struct Link Link;

/* Neither side's socket blocks. NULL, with errno set, on failure. */
Link *link_connect(const char *path);
Link *link_accept(int listener);
/* The same over two pipes, which it takes over. The process must ignore SIGPIPE. */
Link *link_of_pipes(int input, int output);
/* Replaces any file at path. -1 on failure. */
int link_listen(const char *path);
void link_destroy(Link *link);

int link_fd(const Link *link);
int link_output_fd(const Link *link);
/* 0 if this PID namespace does not have the process at the other end. */
int link_peer(const Link *link);
/* A descriptor that gets readable when the process at the other end has gone, or -1. */
int link_open_peer(const Link *link);

/* Queues the message and sends what it can. */
void link_send(Link *link, const Message *message);
/* Sends what it can of the queue, and returns the bytes still in it. */
size_t link_flush(Link *link);
/* The next whole message, or NULL if none has come yet. */
Message *link_receive(Link *link);
/* Its two steps: one read, which is false if nothing came; and a message that has been read. */
bool link_read(Link *link);
Message *link_take(Link *link);
/* Whether the other end has gone or has sent junk, and nothing is left to receive. */
bool link_is_broken(const Link *link);
