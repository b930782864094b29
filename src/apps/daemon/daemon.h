#pragma once

/* Starts, runs and stops the daemon. */

#include "apps/daemon/state.h"

/* Call these three in order, and stop at the first failure. Always call daemon_close. */
bool daemon_prepare(Daemon *daemon, bool stays, GError **error);
/* Returns false with no error if stays is not set and another daemon has the home, or if it is
 * revived and no longer wanted. */
bool daemon_open(Daemon *daemon, GError **error);
void daemon_serve(Daemon *daemon);
/* Prints the error, which may be NULL, and returns the exit status. */
int daemon_close(Daemon *daemon, const GError *error);
