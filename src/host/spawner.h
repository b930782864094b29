#pragma once

/* Starts supervisors. One process of the supervisor's program stays beside the daemon and forks
 * each of them, since loading a program anew costs as much as a whole brief job. */

#include "host/record.h"
#include "model/error.h"

typedef struct Spawner Spawner;

Spawner *spawner_new(GError **error);
void spawner_destroy(Spawner *spawner);

/* descriptors become the supervisor's 1 to RECORD_FD. Returns the PID of a child of this process;
 * -1, with errno set, if there is certainly none; 0 if that is unknown. */
int spawner_start(Spawner *spawner, const int descriptors[static RECORD_FD]);
