#include "io/net/channel.h"

#include <glib-unix.h>

/* Reads in one turn of the main loop. A judgement: a steady stream must leave others their turn. */
#define READS_A_TURN 16

struct Channel {
    Link *link;
    ChannelHandlers handlers;
    size_t sent;
    size_t backlog;
    guint reading;
    guint writing;
};

static void receive(Channel *channel, size_t most_reads)
{
    for (size_t reads = 0; reads < most_reads && link_read(channel->link); reads++)
        for (Message *message; (message = link_take(channel->link)); message_destroy(message))
            channel->handlers.received(message, channel->handlers.data);
}

static gboolean on_readable(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED, void *data)
{
    Channel *channel = data;
    receive(channel, READS_A_TURN);
    if (!link_is_broken(channel->link))
        return G_SOURCE_CONTINUE;
    channel->reading = 0;
    channel->handlers.closed(channel->handlers.data);
    return G_SOURCE_REMOVE;
}

static gboolean on_writable(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED, void *data)
{
    Channel *channel = data;
    channel->backlog = link_flush(channel->link);
    if (channel->backlog)
        return G_SOURCE_CONTINUE;
    channel->writing = 0;
    if (channel->handlers.sent)
        channel->handlers.sent(channel->handlers.data);
    return G_SOURCE_REMOVE;
}

Channel *channel_new(Link *link, ChannelHandlers handlers)
{
    Channel *channel = g_new(Channel, 1);
    *channel = (Channel){link, handlers,
                         .reading = g_unix_fd_add(link_fd(link), G_IO_IN, on_readable, channel)};
    return channel;
}

Channel *channel_connect(const char *path, ChannelHandlers handlers)
{
    Link *link = link_connect(path);
    return link ? channel_new(link, handlers) : NULL;
}

void channel_destroy(Channel *channel)
{
    if (!channel)
        return;
    g_clear_handle_id(&channel->reading, g_source_remove);
    g_clear_handle_id(&channel->writing, g_source_remove);
    link_destroy(channel->link);
    g_free(channel);
}

void channel_send(Channel *channel, const Message *message)
{
    if (!channel)
        return;
    link_send(channel->link, message);
    channel->sent += message_frame(message)->len;
    channel->backlog = channel->writing ? channel->backlog + message_frame(message)->len
                                        : link_flush(channel->link);
    if (channel->backlog && !channel->writing)
        channel->writing =
            g_unix_fd_add(link_output_fd(channel->link), G_IO_OUT, on_writable, channel);
}

void channel_tell(Channel *channel, const char *verb, const Field *fields, const void *object)
{
    g_autoptr(Message) message = message_new(verb);
    message_add(message, fields, object);
    channel_send(channel, message);
}

size_t channel_sent(const Channel *channel)
{
    return channel->sent;
}

size_t channel_backlog(const Channel *channel)
{
    return channel ? channel->backlog : 0;
}

void channel_drain(Channel *channel)
{
    receive(channel, SIZE_MAX);
}
