/* An exact number of jobs, a delay between starts, and how long a job is taken to run. */

#include "check.h"
#include "drivers/queue/views.h"
#include "sim/sim.h"

#define MIB 0x1p20

static SimDaemon *brim;

static Ids start(Jobs jobs, Flags flags)
{
    return sim_run(brim, (const Jobs[]){jobs, {0}}, flags);
}

static void busy_jobs_run_as_many_as_asked_and_never_give_way(void)
{
    for (int has_cgroups = 0; has_cgroups <= 1; has_cgroups++) {
        brim = sim_open((Hardware){.cores = 2, .has_cgroups = has_cgroups}, SEED);
        sim_start_other((Phase){1e6, .cores = 1}, 0);
        for (int round = 0; round < 2; round++) {
            Ids ids = start((Jobs){"busy", 30, {{5, 1, MIB}}}, (Flags){13, .is_exact = true});
            sim_sleep(10);
            for (int64_t id = ids.first; id <= ids.last; id++) {
                const Program *job = sim_job(brim, id);
                g_assert_cmpint(job->pid != 0, ==, id - ids.first < 13);
                g_assert_false(job->is_stopped || job->is_idle);
            }
            sim_wait(brim, ids);
        }
        sim_close();
    }
}

static void memory_still_holds_and_pauses_them(void)
{
    brim = sim_open((Hardware){2, 2048 * MIB}, SEED);
    Jobs jobs = {"grow", 16, {{2, 0, 4 * MIB}, {3, 0.1, 400 * MIB}}};
    for (int round = 0; round < 2; round++) {
        double began = world_now();
        Ids ids = start(jobs, (Flags){8, .is_exact = true});
        sim_wait(brim, ids);
        g_assert_cmpint(sim_most_at_once(began + 0.01) == 8, ==, !round);
        for (int64_t id = ids.first; id <= ids.last; id++)
            g_assert_cmpint(sim_job(brim, id)->end, ==, END_SUCCESS);
    }
    sim_close();
}

static void each_start_comes_as_soon_as_the_delay_is_over(void)
{
    brim = sim_open((Hardware){.cores = 8}, SEED);
    Ids ids = start((Jobs){"fetch", 5, {{20, 0, MIB}}}, (Flags){.delay = 3.1});
    sim_wait(brim, ids);
    for (int64_t id = ids.first; id < ids.last; id++)
        assert_between(sim_job(brim, id + 1)->started - sim_job(brim, id)->started, 3.1, 3.12);
    ids = start((Jobs){"fetch", 100, {{20, 0, MIB}}}, (Flags){100, .is_exact = true, .delay = 10});
    sim_sleep(1);
    g_auto(JobView) last = sim_show(brim, ids.last);
    g_auto(JobView) first = sim_show(brim, ids.first);
    assert_between(last.predicted_start - first.started, 800, 1200);
    sim_wait(brim, ids);
    sim_close();
}

static void a_job_that_wakes_just_before_a_sample_keeps_its_time(void)
{
    brim = sim_open((Hardware){.cores = 2}, SEED);
    const Jobs nap = {"nap", 1, {{0.01, 1}, {0.6, 0}}};
    Ids ids = start(nap, (Flags){0});
    sim_sleep(0.3);
    sim_job(brim, ids.first)->is_waking = true;
    sim_wait(brim, ids);
    assert_between(queue_profile_of(sim_queue(brim), ids.first).seconds, 0.6, 0.62);
    sim_close();
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(busy_jobs_run_as_many_as_asked_and_never_give_way);
    ADD_TEST(memory_still_holds_and_pauses_them);
    ADD_TEST(each_start_comes_as_soon_as_the_delay_is_over);
    ADD_TEST(a_job_that_wakes_just_before_a_sample_keeps_its_time);
    return g_test_run();
}
