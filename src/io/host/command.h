#pragma once

/* Running another program for its output, with no shell. */

#include "base/error.h"

#define HOST_COMMAND_MOST_BYTES ((size_t)1 << 30)

/* Its standard output. Fails, with the first line of its errors, unless it succeeds within the
 * time; it is then killed with all that it started. variables, which may be NULL, has NAME=VALUE
 * to set one and NAME to take one away. */
GString *host_command(const char *const *argv, const char *const *variables, double seconds,
                      GError **error);
