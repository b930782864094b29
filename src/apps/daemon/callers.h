#pragma once

/* Who is at the other end of each connection. A client's first message says what surroundings it
 * has, and the daemon may then ask it to start a spawner there. */

#include "apps/daemon/state.h"

typedef struct Callers Callers;

Callers *callers_new(Daemon *daemon);
void callers_destroy(Callers *callers);

/* Takes a client's first message. The client sends it again once it has started a spawner. */
void callers_greet(Callers *callers, Peer *peer, Message *message);
void callers_drop(Callers *callers, const Peer *peer);
/* Returns NULL if the peer has not sent its surroundings. */
const Surroundings *callers_find(const Callers *callers, const Peer *peer);
/* Asks one suitable client to start a spawner for stranded jobs, which are those that no running
 * spawner can start. */
void callers_ask_for_spawner(Callers *callers);
/* Has the client print a line, if jobs are stranded that it cannot help. */
void callers_tell_of_stranded(Callers *callers, Peer *peer);
