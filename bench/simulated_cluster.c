/* A large batch on a simulated Slurm. The queue's real logic and its store run, and the CPU time
 * that they take is set against the simulated time. Usage: bench-simulated_cluster [NODES] */

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "sim/cluster.h"

#define CORES 64
#define JOBS_A_NODE 1000

static void measure(int nodes)
{
    sim_use_disk();
    SimDaemon *daemon = sim_open((Hardware){2}, 1);
    SimBatch batch = {"fit {#}.csv", nodes * JOBS_A_NODE, {60, 1, 0x1p30}, 0.3, nodes};
    SimTotals totals = sim_run_on_cluster(
        daemon, (SimSite){nodes, CORES, .most_seconds = 86400, .wait = 1}, batch, 1);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("| %d | %d | %.0f | %.1f%% | %.0f%% | %.0f |\n", totals.most_held, totals.done,
           totals.seconds, 100 * totals.used / totals.allocated,
           100 * totals.cpu_time / totals.seconds, (double)usage.ru_maxrss * 1024 / 1e6);
    fflush(stdout);
    sim_close();
}

int main(int argc, char **argv)
{
    puts("| Nodes | Jobs | Seconds | Allocated cores busy | Daemon, of a core | Daemon, MB |\n"
         "|---|---|---|---|---|---|");
    measure(argc > 1 ? (int)strtol(argv[1], NULL, 10) : 100);
    if (argc == 1)
        measure(1000);
    return 0;
}
