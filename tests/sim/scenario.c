#include "sim/scenario.h"

#include <math.h>

#define MIB 0x1p20
#define SMALL (20 * MIB)

static Ids run_batch(SimDaemon *daemon, const Scenario *scenario, bool with_brim)
{
    Ids ids = with_brim ? sim_run(daemon, scenario->jobs, (Flags){0})
                        : sim_run_plainly(daemon, scenario->jobs, scenario->hardware.cores);
    sim_wait(daemon, ids);
    return ids;
}

Outcome scenario_run(const Scenario *scenario, bool with_brim)
{
    SimDaemon *daemon = sim_open(scenario->hardware, scenario->seed);
    if (scenario->other_cores > 0)
        sim_start_other((Phase){1e6, .cores = scenario->other_cores}, scenario->other_nice);
    if (scenario->is_seen)
        run_batch(daemon, scenario, with_brim);
    double began = world_now();
    Usage before = world_usage();
    Ids ids = run_batch(daemon, scenario, with_brim);
    Usage after = world_usage();
    Outcome outcome = {.seconds = world_now() - began,
                       .overload = (after.overloaded_steps - before.overloaded_steps) /
                                   fmax(after.steps - before.steps, 1)};
    for (int64_t id = 1; id <= ids.last; id++) {
        outcome.oom_kills += sim_job(daemon, id)->end == END_OOM;
        outcome.refusals += id >= ids.first && sim_job(daemon, id)->end == END_REFUSED;
    }
    sim_close();
    return outcome;
}

typedef enum {
    KIND_ONE_CORE,
    KIND_PART_CORE,
    KIND_PIPELINE,
    KIND_THREADED,
    KIND_NAMED,
    KIND_SKEWED,
    KIND_BRIEF,
    KIND_BIG,
    KIND_BIG_AFTER_EXITS,
    KIND_BIG_AFTER_SMALL,
    KIND_IDLE_THEN_BUSY,
    KIND_SERVICE,
    KIND_DISK,
    KINDS,
} Kind;

static double between(GRand *random, double low, double high)
{
    return low * pow(high / low, g_rand_double(random));
}

/* The jobs that most of a kind are. big is the most memory that one job a core has room for. */
static Jobs draw_jobs(GRand *random, Kind kind, Hardware *hardware, double big)
{
    double seconds = between(random, 0.5, 8), share = g_rand_double(random);
    switch (kind) {
    case KIND_PART_CORE:
        return (Jobs){"poll {#}.csv", .phases = {{seconds, 0.1 + 0.5 * share, SMALL}}};
    case KIND_PIPELINE:
        return (Jobs){"pipe {#}.csv", .phases = {{seconds, 1.1 + 0.6 * share, SMALL}}};
    case KIND_THREADED:
        return (Jobs){
            "encode {#}.avi",
            .phases = {{seconds, fmin(between(random, 2, 8), 0.85 * hardware->cores), 5 * SMALL}}};
    case KIND_NAMED:
        return (Jobs){"sample S{a}", .phases = {{seconds, 1, SMALL}}};
    case KIND_SKEWED:
        return (Jobs){"pack 1M", .phases = {{seconds / 4, 1, SMALL}}};
    case KIND_BRIEF:
        return (Jobs){"check {#}.txt", .phases = {{0.02, 1, MIB}}};
    case KIND_BIG:
        return (Jobs){"load {#}.db", .phases = {{seconds + 1, 0.05 + 0.95 * share, big}}};
    case KIND_BIG_AFTER_EXITS:
    case KIND_BIG_AFTER_SMALL:
        return (Jobs){kind == KIND_BIG_AFTER_EXITS ? "align {#}.fq" : "assemble {#}.fq",
                      .phases = {{seconds, 0, MIB}, {1 + share, 1, big}}};
    case KIND_IDLE_THEN_BUSY:
        return (Jobs){"fit {#}.csv",
                      .phases = {{seconds, 0, SMALL}, {seconds * (0.2 + share), 1, SMALL}}};
    case KIND_SERVICE:
        hardware->service_slots =
            share < 0.5 ? ceil(between(random, 0.5, 4.0 * hardware->cores)) : 0;
        hardware->service_limit =
            g_rand_boolean(random) ? (int)(between(random, 1, 6) * hardware->cores) : 0;
        return (Jobs){"curl {#}.html",
                      .phases = {{seconds / 4, 0.02, SMALL, .uses_service = true}}};
    case KIND_DISK:
        hardware->disk_streams = ceil(between(random, 0.5, hardware->cores));
        return (Jobs){"dd {#}.img", .phases = {{seconds / 4, 0.1, MIB, .uses_disk = true}}};
    default:
        return (Jobs){"gzip {#}.csv", .phases = {{seconds, 1, SMALL}}};
    }
}

/* Adds a kind to sets, and returns the place after it. */
static Jobs *add_kind(GRand *random, Kind kind, Hardware *hardware, double most_jobs, Jobs *sets)
{
    double big = hardware->memory / hardware->cores * g_rand_double_range(random, 0.3, 0.85);
    Jobs jobs = draw_jobs(random, kind, hardware, big);
    jobs.count = (int)ceil(between(random, 0.5, most_jobs) * hardware->cores);
    /* A service's delays differ from run to run, and other jobs' times go with their inputs. */
    jobs.noise = 0.03;
    *(kind == KIND_SERVICE ? &jobs.noise : &jobs.spread) = between(random, 0.02, 0.6);
    int few = (int)ceil(g_rand_double_range(random, 0.1, 2) * hardware->cores);
    if (kind == KIND_BIG_AFTER_EXITS)
        *sets++ = (Jobs){jobs.command, few, {{0.01, 1, MIB}}};
    if (kind == KIND_BIG_AFTER_SMALL)
        *sets++ =
            (Jobs){jobs.command, few, {jobs.phases[0], {1, 0.1, MIB}}, jobs.spread, jobs.noise};
    *sets++ = jobs;
    if (kind == KIND_SKEWED)
        *sets++ = (Jobs){"pack 12M",
                         (few + 3) / 4,
                         {{12 * jobs.phases[0].seconds, 1, SMALL}},
                         jobs.spread,
                         jobs.noise};
    return sets;
}

Scenario scenario_mix(guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    /* Small machines come oftener, as they do in life, and big ones take long to simulate. */
    int cores = (int)round(2 * pow(128, pow(g_rand_double_range(random, 0, 1.02), 2)));
    Scenario mix = {.hardware.cores = MIN(cores, 256), .seed = seed};
    mix.hardware.memory = round(between(random, 512, 4096)) * MIB * mix.hardware.cores;
    mix.hardware.has_cgroups = g_rand_boolean(random);
    mix.is_seen = g_rand_boolean(random);
    if (g_rand_double(random) < 0.25) {
        mix.other_cores = ceil(g_rand_double(random) * mix.hardware.cores);
        mix.other_nice = 19;
    }
    Jobs *next = mix.jobs;
    for (int kinds = g_rand_int_range(random, 1, 4); kinds > 0; kinds--)
        next = add_kind(random, (Kind)g_rand_int_range(random, 0, KINDS), &mix.hardware,
                        cores > 32 ? 8 : 30, next);
    return mix;
}

char *scenario_describe(const Scenario *scenario)
{
    const Hardware *hardware = &scenario->hardware;
    GString *text = g_string_new("");
    g_string_printf(text,
                    "seed %u: %d cores, %.0f MiB each%s%s, %.0f niced; service %.0f/%d, disk %.0f",
                    scenario->seed, hardware->cores, hardware->memory / hardware->cores / MIB,
                    hardware->has_cgroups ? ", cgroups" : "", scenario->is_seen ? ", seen" : "",
                    scenario->other_cores, hardware->service_slots, hardware->service_limit,
                    hardware->disk_streams);
    for (const Jobs *jobs = scenario->jobs; jobs->command; jobs++) {
        g_string_append_printf(text, "; %d of %s (spread %.2f)", jobs->count, jobs->command,
                               jobs->spread + jobs->noise);
        for (const Phase *phase = jobs->phases; phase < jobs->phases + PHASES && phase->seconds > 0;
             phase++)
            g_string_append_printf(text, " %.2f s at %.2f cores in %.0f MiB", phase->seconds,
                                   phase->cores, phase->memory / MIB);
    }
    return g_string_free(text, false);
}
