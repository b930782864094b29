/* What is measured is what runs: the queue and `replay admit`, on one trace. */

#include "base/collector.h"
#include "check.h"
#include "drivers/replay/admitting.h"
#include "drivers/replay/policies.h"
#include "sim/sim.h"

#define STEP 8.0
#define CORES 32
#define REQUEST 2
#define TASKS 400
#define PROGRAMS 5
#define LONGEST 60

static const char *const programs[PROGRAMS] = {"poll", "fit", "scan", "plot", "solve"};

/* Use comes in 64ths of a core, which both machines count exactly. */
static size_t draw_phases(GRand *random, size_t program, Phase *phases)
{
    size_t steps = (size_t)g_rand_int_range(random, 4, LONGEST);
    for (size_t step = 0; step < steps; step++) {
        int level = program == 1 && step < 3 ? 2 : 8 + 16 * (int)program;
        phases[step] = (Phase){STEP, (level + g_rand_int_range(random, 0, 8)) / 64.0};
    }
    return steps;
}

static Trace *make_jobs(guint32 seed, Jobs *jobs, Phase (*phases)[LONGEST])
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(Collector) collector = collector_new();
    for (size_t task = 0; task < TASKS; task++) {
        size_t program = (size_t)g_rand_int_range(random, 0, PROGRAMS);
        jobs[task] = (Jobs){programs[program], .script = phases[task]};
        g_autofree char *id = g_strdup_printf("%zu", task), *name = sim_name_of(programs[program]);
        size_t steps = draw_phases(random, program, phases[task]);
        for (size_t step = 0; step < steps; step++)
            collector_add(collector, &(UsageSample){id, name, .time = STEP * (double)step, 1,
                                                    phases[task][step].cores, REQUEST});
    }
    return collector_finish(collector, STEP);
}

static UsageLearner *new_learner(void)
{
    return usage_learner_new(&(UsageLearnerSetup){method_named("brim", NULL), 0, 1, true});
}

static void compare_starts(guint32 seed, double risk)
{
    g_autofree Jobs *jobs = g_new0(Jobs, TASKS + 1);
    g_autofree Phase(*phases)[LONGEST] = g_malloc0(TASKS * sizeof *phases);
    g_autoptr(Trace) trace = make_jobs(seed, jobs, phases);
    g_autoptr(UsageLearner) replayed = new_learner(), live = new_learner();
    size_t starts[TASKS];
    AdmitScore score =
        admitting_replay(trace, &(SeriesSet){0}, &policy_brim,
                         &(PolicySetup){CORES, risk, .learner = replayed}, starts, NULL);
    /* The two machines share an overload differently, which is no matter of scheduling. */
    g_assert_cmpfloat(score.overload, ==, 0);

    Forecaster forecaster = {.learner = live};
    RiskController controller = {0};
    SchedulerParams params = replay_params(&forecaster, &controller, STEP);
    SimDaemon *brim = sim_open((Hardware){CORES, .is_smooth = true}, seed);
    queue_set_params(sim_queue(brim), &params);
    double began = world_now();
    sim_wait(brim,
             sim_run(brim, jobs, (Flags){.cpus = REQUEST, .risk = risk, .has_no_margin = true}));
    for (size_t task = 0; task < TASKS; task++)
        g_assert_cmpfloat((sim_job(brim, (int64_t)task + 1)->started - began) / STEP, ==,
                          (double)starts[task]);
    /* Both went far beyond the requests, by a network that they trained on the way. */
    g_assert_cmpint(sim_most_at_once(began), >, 3 * CORES / REQUEST / 2);
    g_assert_true(live->is_ready);
    sim_close();
}

static void the_queue_starts_the_same_tasks_at_the_same_steps_as_a_replay(void)
{
    compare_starts(SEED, 0.01);
    compare_starts(SEED + 1, 0.001);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(the_queue_starts_the_same_tasks_at_the_same_steps_as_a_replay);
    return g_test_run();
}
