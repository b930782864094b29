#include "io/net/link.h"

#include <errno.h>
#include <glib-unix.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define SOCKET_FLAGS (SOCK_CLOEXEC | SOCK_NONBLOCK)

struct Link {
    int fd;
    int output; /* the same, unless it is a pipe */
    pid_t peer;
    GByteArray *received;
    GByteArray *queued;
    size_t sent; /* of queued */
    bool broken;
};

static struct sockaddr_un address_of(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path, path, sizeof address.sun_path);
    return address;
}

static void give_up(int fd, int cause)
{
    if (fd >= 0)
        close(fd);
    errno = cause;
}

static Link *link_new(int input, int output, pid_t peer)
{
    Link *link = g_new(Link, 1);
    *link = (Link){input, output, peer, g_byte_array_new(), .queued = g_byte_array_new()};
    return link;
}

Link *link_of_pipes(int input, int output)
{
    g_unix_set_fd_nonblocking(input, true, NULL);
    g_unix_set_fd_nonblocking(output, true, NULL);
    return link_new(input, output, 0);
}

static Link *link_of(int fd)
{
    struct ucred peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) ||
        peer.uid != geteuid()) {
        give_up(fd, EPERM);
        return NULL;
    }
    return link_new(fd, fd, peer.pid);
}

Link *link_connect(const char *path)
{
    struct sockaddr_un address = address_of(path);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCKET_FLAGS, 0);
    if (fd >= 0 && !connect(fd, (const struct sockaddr *)&address, sizeof address))
        return link_of(fd);
    give_up(fd, errno);
    return NULL;
}

Link *link_accept(int listener)
{
    int fd = accept4(listener, NULL, NULL, SOCKET_FLAGS);
    return fd < 0 ? NULL : link_of(fd);
}

int link_listen(const char *path)
{
    struct sockaddr_un address = address_of(path);
    unlink(path);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCKET_FLAGS, 0);
    if (fd >= 0 && !bind(fd, (const struct sockaddr *)&address, sizeof address) &&
        !listen(fd, SOMAXCONN))
        return fd;
    give_up(fd, errno);
    return -1;
}

void link_destroy(Link *link)
{
    if (!link)
        return;
    close(link->fd);
    if (link->output != link->fd)
        close(link->output);
    g_byte_array_unref(link->received);
    g_byte_array_unref(link->queued);
    g_free(link);
}

int link_fd(const Link *link)
{
    return link->fd;
}

int link_output_fd(const Link *link)
{
    return link->output;
}

int link_peer(const Link *link)
{
    return link->peer;
}

int link_open_peer(const Link *link)
{
    return pidfd_open(link->peer, 0);
}

void link_send(Link *link, const Message *message)
{
    const GByteArray *frame = message_frame(message);
    bool was_stuck = link->queued->len > 0;
    g_byte_array_append(link->queued, frame->data, frame->len);
    if (!was_stuck)
        link_flush(link);
}

size_t link_flush(Link *link)
{
    while (link->sent < link->queued->len) {
        size_t left = link->queued->len - link->sent;
        const guint8 *bytes = link->queued->data + link->sent;
        ssize_t count = link->output == link->fd ? send(link->fd, bytes, left, MSG_NOSIGNAL)
                                                 : write(link->output, bytes, left);
        if (count < 0 && errno == EAGAIN) {
            /* A queue that never runs empty must not keep all that it has sent. */
            if (link->sent > left) {
                g_byte_array_remove_range(link->queued, 0, (guint)link->sent);
                link->sent = 0;
            }
            return left;
        }
        /* If the other end has gone, receiving will find that out. */
        link->sent += count < 0 ? left : (size_t)count;
    }
    if (link->sent) {
        g_byte_array_unref(link->queued);
        link->queued = g_byte_array_new();
        link->sent = 0;
    }
    return 0;
}

bool link_read(Link *link)
{
    guint8 block[16384];
    ssize_t count = link->broken ? 0 : TEMP_FAILURE_RETRY(read(link->fd, block, sizeof block));
    link->broken = !count || (count < 0 && errno != EAGAIN);
    g_byte_array_append(link->received, block, (guint)MAX(count, 0));
    return count > 0;
}

Message *link_take(Link *link)
{
    return link->broken ? NULL : message_cut(&link->received, &link->broken);
}

Message *link_receive(Link *link)
{
    Message *message;
    while (!(message = link_take(link)) && link_read(link))
        continue;
    return message;
}

bool link_is_broken(const Link *link)
{
    return link->broken;
}
