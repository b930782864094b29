#pragma once

/* Clients that wait for jobs to end. */

#include "apps/daemon/state.h"

typedef struct Waiters Waiters;

Waiters *waiters_new(Daemon *daemon);
void waiters_destroy(Waiters *waiters);

/* The peer gets the jobs named once all have ended. With no ids it waits for every submitted job,
 * and gets the failures not yet reported. reports says whether these then count as reported.
 * own is the job that the client is part of, or 0. */
void waiters_add(Waiters *waiters, Peer *peer, const Request *request, int64_t own, bool reports);
void waiters_drop(Waiters *waiters, const Peer *peer);
void waiters_check_soon(Waiters *waiters);
