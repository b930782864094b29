/* The queue on a simulated machine of 2 to 256 cores, beside one job a core. */

#include <math.h>
#include <stdio.h>

#include "sim/scenario.h"

#define MIB 0x1p20

/* Counts, memory, other work and the limit of the service are for each core. */
static const Scenario scenarios[] = {
    {"One core each", .jobs = {{"gzip {#}.csv", 6, {{4, 1, 20 * MIB}}, 0.3}}},
    {"A quarter of a core", .jobs = {{"poll {#}.csv", 16, {{4, 0.25, 20 * MIB}}, 0.3}}},
    {"Pipelines of 1.3 cores", .jobs = {{"pipe {#}.csv", 6, {{4, 1.3, 20 * MIB}}, 0.3}}},
    {"Beside work at nice 19", .jobs = {{"gzip {#}.csv", 3, {{4, 1, 20 * MIB}}, 0.3}},
     .other_cores = 1, .other_nice = 19},
    {"Beside work on half of the cores", .jobs = {{"gzip {#}.csv", 3, {{4, 1, 20 * MIB}}, 0.3}},
     .other_cores = 0.5},
    {"Small, each with a name of its own", .jobs = {{"sample S{a}", 6, {{4, 1, 20 * MIB}}, 0.3}},
     .hardware.memory = 512 * MIB},
    {"Idle, and then busy",
     .jobs = {{"fit {#}.csv", 12, {{3, 0, 20 * MIB}, {2, 1, 20 * MIB}}, 0.1}}},
    {"Idle and then big, after some that exit at once",
     .jobs = {{"align {#}.fq", 2, {{0.01, 1, MIB}}, 0},
              {"align {#}.fq", 4, {{3, 0, MIB}, {1, 1, 400 * MIB}}, 0.1}},
     .hardware.memory = 512 * MIB},
    {"Bound by the disk", .jobs = {{"dd {#}.img", 4, {{0.5, 0.1, MIB, .uses_disk = true}}, 0.1}},
     .hardware.disk_streams = 2},
    {"Downloads, refused beyond 4 a core",
     .jobs = {{"curl {#}.html", 16, {{1, 0.02, 10 * MIB, .uses_service = true}}, 0.5}},
     .hardware.service_limit = 4},
};

static void print_cell(Scenario scenario, int cores)
{
    scenario.seed = 1;
    scenario.hardware.cores = cores;
    scenario.hardware.memory *= cores;
    scenario.hardware.service_limit *= cores;
    scenario.other_cores *= cores;
    for (Jobs *jobs = scenario.jobs; jobs->command; jobs++)
        jobs->count *= cores;
    Outcome plain = scenario_run(&scenario, false), brim = scenario_run(&scenario, true);
    g_assert_cmpint(plain.oom_kills + plain.refusals, ==, 0);
    printf(" %.2f, %.0f%%", brim.seconds / plain.seconds, 100 * brim.overload);
    if (brim.oom_kills + brim.refusals)
        printf(", **%d failed**", brim.oom_kills + brim.refusals);
    printf(" |");
    fflush(stdout);
}

int main(void)
{
    const int sizes[] = {2, 16, 64, 256};
    puts("| Jobs | 2 cores | 16 | 64 | 256 |\n|---|---|---|---|---|");
    for (size_t i = 0; i < G_N_ELEMENTS(scenarios); i++) {
        printf("| %s |", scenarios[i].name);
        for (size_t size = 0; size < G_N_ELEMENTS(sizes); size++)
            print_cell(scenarios[i], sizes[size]);
        putchar('\n');
    }
    return 0;
}
