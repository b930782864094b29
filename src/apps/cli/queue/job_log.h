#pragma once

/* Prints what a job has written, from wherever that is kept. */

#include "apps/cli/client.h"
#include "base/view.h"

/* With follow, it goes on until the client's standing request is answered. False if there is no
 * log, or with error. */
bool job_log_print(Client *client, const JobView *job, bool follow, GError **error);
/* Prints the tries before the last, each after a line on standard error. */
bool job_log_print_earlier(const Home *home, const JobView *job, GError **error);
