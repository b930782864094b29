/* What scheduling costs the daemon on a large machine. The queue's real logic and its store run on
 * a simulated machine, and the CPU time that they take is set against the simulated time. */

#include <stdio.h>

#include "sim/events.h"
#include "sim/sim.h"

#define CORES 256
#define WAITING 100000
#define JOB_SECONDS 300.0
#define MEASURED_SECONDS 600
/* The queue tries more jobs at once only as it sees them end, which takes some rounds. */
#define WARM_UP_ROUNDS 14

static double measure(int running)
{
    SimDaemon *daemon = sim_open((Hardware){CORES, .is_smooth = true}, 1);
    int count = WAITING + running * (WARM_UP_ROUNDS + 3);
    Phase phase = {JOB_SECONDS, (double)CORES / running, 20 * 0x1p20};
    sim_run(daemon, (const Jobs[]){{"poll {#}.csv", count, {phase}, 0.3}, {0}},
            (Flags){.max_jobs = count});
    sim_sleep(WARM_UP_ROUNDS * JOB_SECONDS);
    double before = events_cpu_time(), jobs = 0;
    g_auto(StatusView) status = {0};
    for (int second = 0; second < MEASURED_SECONDS; second++) {
        sim_sleep(1);
        jobs += (double)world_running() / MEASURED_SECONDS;
    }
    double share = (events_cpu_time() - before) / MEASURED_SECONDS;
    status = queue_status(sim_queue(daemon));
    printf("| %.0f | %" G_GINT64_FORMAT " | %.1f | %.2f%% |", jobs, status.queued,
           jobs / JOB_SECONDS, 100 * share);
    sim_close();
    return share;
}

int main(void)
{
    puts("| Running | Waiting | Starts a second | Of a core | Times the first row "
         "|\n|---|---|---|---|---|");
    double few = measure(400);
    puts(" 1 |");
    double many = measure(4000);
    printf(" %.1f |\n", many / few);
    return 0;
}
