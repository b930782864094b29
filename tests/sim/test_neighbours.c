/* The queue beside a process that `brim watch` follows. */

#include "check.h"
#include "sim/sim.h"

#define OTHER_SECONDS 100

static const Program *other;

/* It stands in for the watch, which reads the real /proc. */
bool watch_update_neighbours(Watch *watch G_GNUC_UNUSED, double step G_GNUC_UNUSED,
                             double now G_GNUC_UNUSED, GArray *neighbours)
{
    g_array_set_size(neighbours, 0);
    if (other->end)
        return true;
    Neighbour neighbour = {other->pid, "solver", .demand = 1,
                           .seconds = spread_around(other->left, 0.1)};
    CPU_SET(0, &neighbour.cpus);
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++)
        neighbour.forecast.cores[horizon] = mixture_constant(1);
    g_array_append_val(neighbours, neighbour);
    return true;
}

static void a_job_waits_for_a_watched_process_and_starts_when_it_ends(void)
{
    SimDaemon *brim = sim_open((Hardware){.cores = 2}, SEED);
    other = sim_start_other((Phase){OTHER_SECONDS, 1}, 0);
    queue_set_watch(sim_queue(brim), (Watch *)&other);
    sim_sleep(5);
    Jobs job = {"work", 1, {{1000, 1}}};
    sim_submit(brim, job, (Flags){0});
    int64_t second = sim_submit(brim, job, (Flags){0});
    sim_sleep(15);
    g_auto(JobView) view = sim_show(brim, second);
    g_assert_cmpstr(view.state, ==, "queued");
    assert_mentions(view.why, "solver (pid");
    assert_mentions(view.why, "should end in 1m2");
    g_auto(JobView) first = sim_show(brim, second - 1);
    assert_between(view.predicted_start - first.started, 90, 100);
    sim_sleep(OTHER_SECONDS);
    assert_between(sim_job(brim, second)->started - other->ended, 0, 15);
    sim_close();
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_job_waits_for_a_watched_process_and_starts_when_it_ends);
    return g_test_run();
}
