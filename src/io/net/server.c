#include "io/net/server.h"

#include <errno.h>
#include <glib-unix.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "io/net/link.h"

/* The peers that one turn of the main loop serves. A judgement: jobs get their turn soon. */
#define PEERS_A_TURN 16

struct Server {
    char *path;
    int fd;
    guint accepting;
    /* The main loop would poll every peer in each turn, and a build has a thousand that wait. */
    int epoll;
    guint reading;
    ServerHandlers handlers;
    GQueue peers; /* oldest first */
};

struct Peer {
    Server *server;
    Link *link;
    guint writing;
    int64_t connected; /* microseconds */
    bool greeted;
};

static void peer_destroy(void *data)
{
    Peer *peer = data;
    epoll_ctl(peer->server->epoll, EPOLL_CTL_DEL, link_fd(peer->link), NULL);
    g_clear_handle_id(&peer->writing, g_source_remove);
    link_destroy(peer->link);
    g_free(peer);
}

static void drop(Peer *peer)
{
    Server *server = peer->server;
    server->handlers.closed(peer, server->handlers.data);
    g_queue_remove(&server->peers, peer);
    peer_destroy(peer);
}

static gboolean on_writable(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED, void *data)
{
    Peer *peer = data;
    if (link_flush(peer->link))
        return G_SOURCE_CONTINUE;
    peer->writing = 0;
    peer->server->handlers.caught_up(peer, peer->server->handlers.data);
    return G_SOURCE_REMOVE;
}

int peer_pid(const Peer *peer)
{
    return link_peer(peer->link);
}

void peer_send(Peer *peer, const Message *message)
{
    link_send(peer->link, message);
    if (!peer->writing && link_flush(peer->link))
        peer->writing = g_unix_fd_add(link_fd(peer->link), G_IO_OUT, on_writable, peer);
}

bool peer_is_behind(const Peer *peer)
{
    return peer->writing != 0;
}

static void serve(Peer *peer)
{
    /* A client has a few messages under way at most. One that floods is sending junk. */
    const int most_at_once = 1000;
    int count = 0;
    for (Message *message; count < most_at_once && (message = link_receive(peer->link)); count++) {
        peer->greeted = true;
        peer->server->handlers.received(peer, message, peer->server->handlers.data);
        message_destroy(message);
    }
    if (count == most_at_once || link_is_broken(peer->link))
        drop(peer);
}

static gboolean on_readable(int epoll, GIOCondition condition G_GNUC_UNUSED,
                            void *data G_GNUC_UNUSED)
{
    struct epoll_event events[PEERS_A_TURN];
    int count = epoll_wait(epoll, events, PEERS_A_TURN, 0);
    for (int i = 0; i < count; i++)
        serve(events[i].data.ptr);
    return G_SOURCE_CONTINUE;
}

static bool drop_oldest_silent(Server *server, int64_t connected_before)
{
    for (GList *node = server->peers.head; node; node = node->next) {
        Peer *peer = node->data;
        if (!peer->greeted && peer->connected <= connected_before) {
            drop(peer);
            return true;
        }
    }
    return false;
}

static gboolean on_connection(int fd, GIOCondition condition G_GNUC_UNUSED, void *data)
{
    Server *server = data;
    Link *link = link_accept(fd);
    bool is_full = link ? server->peers.length >= SERVER_MAX_PEERS : errno == EMFILE;
    if (is_full && !drop_oldest_silent(server, INT64_MAX)) {
        g_clear_pointer(&link, link_destroy);
        g_usleep(1000);
    }
    if (!link)
        return G_SOURCE_CONTINUE;
    Peer *peer = g_new(Peer, 1);
    *peer = (Peer){.server = server, .link = link, .connected = g_get_monotonic_time()};
    if (epoll_ctl(server->epoll, EPOLL_CTL_ADD, link_fd(link),
                  &(struct epoll_event){EPOLLIN, {.ptr = peer}}))
        peer_destroy(peer);
    else
        g_queue_push_tail(&server->peers, peer);
    return G_SOURCE_CONTINUE;
}

Server *server_listen(const char *path, ServerHandlers handlers)
{
    int epoll = epoll_create1(EPOLL_CLOEXEC), fd = epoll < 0 ? -1 : link_listen(path);
    if (fd < 0) {
        if (epoll >= 0)
            close(epoll);
        return NULL;
    }
    Server *server = g_new(Server, 1);
    *server = (Server){g_strdup(path),
                       fd,
                       g_unix_fd_add(fd, G_IO_IN, on_connection, server),
                       epoll,
                       g_unix_fd_add(epoll, G_IO_IN, on_readable, NULL),
                       handlers,
                       G_QUEUE_INIT};
    return server;
}

void server_keep_listening(Server *server)
{
    int fd = access(server->path, F_OK) && errno == ENOENT ? link_listen(server->path) : -1;
    if (fd < 0)
        return;
    g_source_remove(server->accepting);
    close(server->fd);
    server->fd = fd;
    server->accepting = g_unix_fd_add(fd, G_IO_IN, on_connection, server);
}

void server_destroy(Server *server)
{
    if (!server)
        return;
    g_source_remove(server->accepting);
    close(server->fd);
    g_queue_clear_full(&server->peers, peer_destroy);
    g_source_remove(server->reading);
    close(server->epoll);
    g_free(server->path);
    g_free(server);
}

size_t server_sweep(Server *server)
{
    int64_t deadline = g_get_monotonic_time() - SERVER_GREETING_SECONDS * G_TIME_SPAN_SECOND;
    while (drop_oldest_silent(server, deadline))
        continue;
    return server->peers.length;
}
