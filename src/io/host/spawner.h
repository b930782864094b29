#pragma once

/* Starting and reaching spawners. A spawner is a process that forks supervisors, and so hands each
 * job what only inheritance can give. There is one for each set of surroundings that has jobs, with
 * a socket in the home that is named after their key. It outlives the daemon. */

#include "io/host/home.h"

/* The spawner's program, as a descriptor that an upgrade cannot swap; -1 with error. */
int spawner_open_program(GError **error);
/* Starts one from this process, whose surroundings have that key, unless one listens. It gets a
 * scope of its own where scope.h allows that and systemd agrees. */
bool spawner_start(const Home *home, int64_t key, int program, GError **error);
/* A socket for handover_send, which hangs up when the spawner ends; -1 if none listens. */
int spawner_connect(const Home *home, int64_t key, int program);
/* It ends as soon as no daemon is connected to it. */
void spawner_dismiss(const Home *home, int64_t key);
/* The keys of all that have not been dismissed, as int64_t. */
GArray *spawner_keys(const Home *home);
