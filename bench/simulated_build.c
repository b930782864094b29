/* A large build on a simulated machine, beside each fixed -j. */

#include <stdio.h>

#include "sim/build.h"

#define GIB 0x1p30
#define CORES 64
#define STEPS 5000
/* As `brim make` has it. */
#define STEPS_A_CORE 8

static void measure(const char *title, const BuildScenario *scenario)
{
    BuildOutcome widest = build_plainly(scenario, CORES), best = widest;
    int jobs = CORES;
    while (best.oom_kills)
        best = build_plainly(scenario, --jobs);
    printf("| %s | %d | -j%d: %.0f s |", title, widest.oom_kills, jobs, best.seconds);
    SimDaemon *daemon = sim_open(scenario->hardware, 1);
    for (int round = 0; round < 2; round++) {
        BuildOutcome outcome = build_with_brim(daemon, scenario, STEPS_A_CORE * CORES);
        printf(" %.0f s, %d kills |", outcome.seconds, outcome.oom_kills);
        sim_sleep(60);
    }
    puts("");
    fflush(stdout);
    sim_close();
}

int main(void)
{
    const Hardware hardware = {CORES, 64 * GIB, .is_smooth = true};
    const Phase light = {8, 1, 0.4 * GIB};
    puts("| Heavy steps | OOM kills at -j64 | Best -j with none | brim, first build | "
         "brim, second build |\n|---|---|---|---|---|");
    measure("None", &(BuildScenario){hardware, STEPS, STEPS, 0, light, light});
    measure("100 of up to 8 GiB, 20 in a row",
            &(BuildScenario){hardware, STEPS, 1000, 20, light, {60, 1, 8 * GIB}});
    measure("10 of up to 44 GiB, 2 in a row",
            &(BuildScenario){hardware, STEPS, 1000, 2, light, {60, 1, 44 * GIB}});
    return 0;
}
