#include "apps/daemon/reply.h"

void reply_add_job(const JobView *view, void *reply)
{
    message_add(reply, job_view_fields, view);
}

bool reply_send(Queue *queue, Peer *peer, const Message *reply, const GError *error)
{
    g_autoptr(GError) unread = NULL;
    if (!queue_check(queue, &unread))
        error = unread;
    g_autoptr(Message) refusal = error ? message_new_error(error) : NULL;
    peer_send(peer, refusal ? refusal : reply);
    return !error;
}
