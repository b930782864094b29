#pragma once

#include "apps/daemon/state.h"

/* A ViewSink that adds to a Message. */
void reply_add_job(const JobView *view, void *reply);
/* Sends the reply, unless there is an error, here or in the queue, to send in its place. */
bool reply_send(Queue *queue, Peer *peer, const Message *reply, const GError *error);
