#pragma once

/* Running another program for its output, with no shell. */

#include "base/error.h"

/* A judgement: more output than this is a fault, and would exhaust memory. */
#define HOST_COMMAND_MOST_BYTES ((size_t)1 << 30)

/* Runs the command and returns its standard output. If it fails, the error has the first line of
 * its standard error. If it runs out of time, it is killed with all that it started. variables may
 * be NULL. In it, NAME=VALUE sets a variable and NAME unsets one. */
GString *host_command(const char *const *argv, const char *const *variables, double seconds,
                      GError **error);
/* The same where the output is a secret, which no error then quotes. */
GString *host_command_for_secret(const char *const *argv, const char *const *variables,
                                 double seconds, GError **error);
