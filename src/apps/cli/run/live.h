#pragma once

/* Follows the output files of a run's jobs while they grow, for --line-buffer. The kernel says
 * which files have been written to, and the daemon whose they are. */

#include <sys/types.h>

#include "apps/cli/client.h"

typedef struct RunLive RunLive;

/* A job that has written something, and has yet to be printed in full. */
typedef struct {
    int64_t id;
    int64_t number;
    off_t printed[2];  /* of its standard output and error */
    off_t searched[2]; /* for the end of a line */
} LiveJob;

RunLive *run_live_new(GError **error);
void run_live_destroy(RunLive *live);

/* Looks for further jobs of that batch. Returns all that it follows, as LiveJob. */
GArray *run_live_update(RunLive *live, int64_t batch);
/* Stops following the job, and returns how far it has been printed. */
LiveJob run_live_finish(RunLive *live, int64_t id);
