/* brim-broker: holds the allocations of one batch on Slurm. Its standard input is the socket on
 * which it listens for the daemon.
 *
 *     brim-broker HOME SOCKET     the socket's name in the home */

#include <stdio.h>

#include "drivers/nodes/broker.h"

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    if (argc == 3)
        broker_run(argv[1], argv[2], &error);
    else
        error_set(&error, ERROR_USAGE, "`brim run --on slurm` runs this program itself");
    if (error)
        fprintf(stderr, "brim-broker: %s\n", error->message);
    return error != NULL;
}
