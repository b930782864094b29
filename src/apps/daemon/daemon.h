#pragma once

/* Starts, runs and stops the daemon. */

#include "apps/daemon/state.h"

/* A program calls these in order for as long as they succeed, and the last one always. */
bool daemon_prepare(Daemon *daemon, bool stays, GError **error);
/* False with no error if it need not stay and another daemon has the home. */
bool daemon_open(Daemon *daemon, GError **error);
void daemon_serve(Daemon *daemon);
/* Prints the error, which may be NULL, and returns the exit status. */
int daemon_close(Daemon *daemon, const GError *error);
