#pragma once

/* A thread that does the same again and again, until it is stopped. */

#include <glib.h>

/* Returns the seconds to rest before the next call. */
typedef double PeriodicTurn(void *data);

typedef struct Periodic Periodic;

Periodic *periodic_start(const char *name, PeriodicTurn *turn, void *data);
/* Waits for the present turn, but not for a rest. periodic may be NULL. */
void periodic_stop(Periodic *periodic);
