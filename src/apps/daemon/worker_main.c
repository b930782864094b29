/* brim-worker: runs the jobs of one batch on a node of Slurm, as the one task of a step.
 *
 *     brim-worker ALLOCATION BOOT     its number, and the boot of the machine that asked for it */

#include <stdio.h>

#include "base/request.h"
#include "drivers/nodes/worker.h"

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    if (argc == 3 && request_id(argv[1]))
        worker_run(request_id(argv[1]), argv[2], &error);
    else
        error_set(&error, ERROR_USAGE, "`brim run --on slurm` runs this program itself");
    if (error)
        fprintf(stderr, "brim-worker: %s\n", error->message);
    return error != NULL;
}
