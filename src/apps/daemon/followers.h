#pragma once

/* The clients of `brim run`, each of which follows one batch. */

#include "apps/daemon/state.h"

typedef struct Followers Followers;

Followers *followers_new(Daemon *daemon);
void followers_destroy(Followers *followers);

/* With a page that has more, the peer is also told of the jobs above its cursor that have ended. */
void followers_add(Followers *followers, Peer *peer, int64_t batch, bool wants_progress, Page past);
/* The batch that the peer follows, or 0. */
int64_t followers_batch(const Followers *followers, const Peer *peer);
/* Ends the peer's run, if it has one that goes on. */
void followers_drop(Followers *followers, const Peer *peer);

void followers_tell_job(Followers *followers, int64_t batch, const JobView *job);
void followers_tell_end(Followers *followers, const RunView *run);
/* Sends what was held back while the peer was not reading. */
void followers_catch_up(Followers *followers, const Peer *peer);
