#include "sim/build.h"

#include <math.h>

#include "base/compile.h"
#include "sim/events.h"

/* Files differ by up to this factor in memory and, by its square, in time. */
#define SPREAD 1.3
#define FILE_SEED 1
#define BUILD_PHASES 10

static double file_size(const char *directory G_GNUC_UNUSED, const char *path G_GNUC_UNUSED)
{
    return 2000;
}

/* A compiler's memory climbs for as long as it runs. */
static void write_script(const BuildScenario *scenario, int number, GRand *files,
                         Phase script[static BUILD_PHASES + 1])
{
    int place = (number + scenario->heavy_every / 2) % scenario->heavy_every;
    Phase whole = place < scenario->heavy_run ? scenario->heavy : scenario->light;
    double factor = pow(SPREAD, -g_rand_double(files));
    for (int i = 0; i < BUILD_PHASES; i++)
        script[i] = (Phase){whole.seconds * factor * factor / BUILD_PHASES, 1,
                            whole.memory * factor * (i + 1) / BUILD_PHASES};
    script[BUILD_PHASES] = (Phase){0};
}

static void ask(SimDaemon *daemon, int number, Program *program)
{
    g_autofree char *source = g_strdup_printf("part%d.cc", number);
    g_autoptr(Job) job = job_new();
    job->argv = g_strdupv((char *[]){"g++", "-c", source, NULL});
    g_free(compile_recognise((const char *const *)job->argv, "/", file_size, &job->signature));
    sim_exec(daemon, job, program);
}

/* daemon is NULL for a build without brim. */
static BuildOutcome run(SimDaemon *daemon, const BuildScenario *scenario, int at_once)
{
    g_autoptr(GRand) files = g_rand_new_with_seed(FILE_SEED);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    BuildOutcome outcome = {-world_now(), 0};
    for (int next = 0; next < scenario->steps || open->len;) {
        for (; next < scenario->steps && (int)open->len < at_once; next++) {
            Program *program = sim_allocate(sizeof *program);
            Phase *script = sim_allocate((BUILD_PHASES + 1) * sizeof *script);
            write_script(scenario, next, files, script);
            program->script = script;
            g_ptr_array_add(open, program);
            if (daemon)
                ask(daemon, next, program);
            else
                world_start(program);
        }
        g_assert_cmpfloat(world_now() + outcome.seconds, <, 1e5);
        events_step(world_now() + 1e5);
        for (guint i = open->len; i-- > 0;) {
            const Program *program = open->pdata[i];
            if (!program->end)
                continue;
            outcome.oom_kills += program->end == END_OOM;
            if (daemon)
                sim_end_exec(daemon, program);
            g_ptr_array_remove_index_fast(open, i);
        }
    }
    outcome.seconds += world_now();
    return outcome;
}

BuildOutcome build_with_brim(SimDaemon *daemon, const BuildScenario *scenario, int at_once)
{
    return run(daemon, scenario, at_once);
}

BuildOutcome build_plainly(const BuildScenario *scenario, int at_once)
{
    sim_open(scenario->hardware, FILE_SEED);
    BuildOutcome outcome = run(NULL, scenario, at_once);
    sim_close();
    return outcome;
}
