/* The queue on a simulated machine of 2 to 256 cores, beside one job a core. */

#include <math.h>
#include <stdio.h>

#include "sim/sim.h"

#define MIB 0x1p20
#define SEED 1
#define KINDS 3

/* Counts and memory are for each core. */
typedef struct {
    const char *name;
    Jobs jobs[KINDS];
    Hardware hardware;
    double other_cores;
    int other_nice;
} Scenario;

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

typedef struct {
    double seconds;
    int failures;
    double overload;
} Result;

static SimDaemon *open_machine(const Scenario *scenario, int cores)
{
    Hardware hardware = scenario->hardware;
    hardware.cores = cores;
    hardware.memory *= cores;
    hardware.service_limit *= cores;
    SimDaemon *daemon = sim_open(hardware, SEED);
    if (scenario->other_cores > 0)
        sim_start_other((Phase){1e6, .cores = scenario->other_cores * cores}, scenario->other_nice);
    return daemon;
}

static Result measure(const Scenario *scenario, int cores, bool with_brim)
{
    Jobs jobs[KINDS];
    for (size_t i = 0; i < KINDS; i++) {
        jobs[i] = scenario->jobs[i];
        jobs[i].count *= cores;
    }
    SimDaemon *daemon = open_machine(scenario, cores);
    double began = world_now();
    Ids ids = with_brim ? sim_run(daemon, jobs, (Flags){0}) : sim_run_plainly(daemon, jobs, cores);
    sim_wait(daemon, ids);
    Usage usage = world_usage();
    Result result = {world_now() - began, 0, (double)usage.overloaded_steps / fmax(usage.steps, 1)};
    for (int64_t id = ids.first; id <= ids.last; id++)
        result.failures += sim_job(daemon, id)->end != END_SUCCESS;
    sim_close();
    return result;
}

static void print_cell(const Scenario *scenario, int cores)
{
    Result plain = measure(scenario, cores, false), brim = measure(scenario, cores, true);
    g_assert_cmpint(plain.failures, ==, 0);
    printf(" %.2f, %.0f%%", brim.seconds / plain.seconds, 100 * brim.overload);
    if (brim.failures)
        printf(", **%d failed**", brim.failures);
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
            print_cell(&scenarios[i], sizes[size]);
        putchar('\n');
    }
    return 0;
}
