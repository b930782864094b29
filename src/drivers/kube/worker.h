#pragma once

/* A thread that does the same again and again, until it is stopped. */

#include <glib.h>

/* Returns the seconds to rest before the next call. */
typedef double WorkerTurn(void *data);

typedef struct Worker Worker;

Worker *worker_start(const char *name, WorkerTurn *turn, void *data);
/* Waits for the present turn, but not for a rest. worker may be NULL. */
void worker_stop(Worker *worker);
