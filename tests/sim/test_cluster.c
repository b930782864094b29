/* Batches on a simulated Slurm. */

#include <glib/gstdio.h>
#include <math.h>
#include <unistd.h>

#include "sim/cluster.h"

#define MIB 0x1p20

static const Phase minute = {60, 1, 100 * MIB};

/* The batch has run once on a roomy cluster before, so its jobs are known. */
static SimTotals run_known(SimSite site, SimBatch batch)
{
    SimDaemon *daemon = sim_open((Hardware){2}, 1);
    SimBatch first = {batch.command, 40, batch.phase, batch.spread, 2};
    sim_run_on_cluster(daemon, (SimSite){2, site.cores}, first, 1);
    SimTotals totals = sim_run_on_cluster(daemon, site, batch, 2);
    sim_close();
    g_assert_cmpint(totals.held, ==, 0);
    return totals;
}

static SimTotals run_new(SimSite site, SimBatch batch, guint32 seed)
{
    SimTotals totals = sim_run_on_cluster(sim_open((Hardware){2}, seed), site, batch, seed);
    sim_close();
    g_assert_cmpint(totals.held, ==, 0);
    return totals;
}

static void test_new_jobs_keep_the_allocated_cores_busy(void)
{
    SimTotals totals =
        run_new((SimSite){20, 8, .wait = 30}, (SimBatch){"fit {#}", 800, minute, 0.1, 5}, 1);
    g_assert_cmpint(totals.done, ==, 800);
    g_assert_cmpint(totals.most_held, ==, 5);
    g_assert_cmpfloat(totals.used, >, 0.95 * totals.allocated);
    g_assert_cmpfloat(totals.longest_idle, <, 1);
    /* Nothing was known, so time and memory were left to the site. */
    g_assert_true(isnan(totals.largest.seconds) && isnan(totals.largest.memory));
}

static void test_requests_fit_known_work(void)
{
    SimTotals few = run_known((SimSite){20, 16}, (SimBatch){"fit {#}", 3, minute, 0.1, 10});
    g_assert_cmpint(few.requests, ==, 1);
    g_assert_cmpfloat(few.largest.cores, ==, 3);
    g_assert_cmpfloat(few.largest.seconds, <=, 10 * 60);
    g_assert_cmpfloat(few.seconds, <, 90);

    SimTotals brief = run_known((SimSite){20, 16}, (SimBatch){"fit {#}", 100, {0.1, 1}, 0.1, 10});
    g_assert_cmpint(brief.requests, ==, 1);

    Phase large = {60, 1, 10240 * MIB};
    SimTotals heavy = run_known((SimSite){20, 16}, (SimBatch){"fit {#}", 12, large, 0.1, 10});
    g_assert_cmpfloat(heavy.largest.cores, <=, 6);
    g_assert_cmpfloat(heavy.largest.memory, >, heavy.largest.cores * large.memory);
    g_assert_cmpfloat(heavy.seconds, <, 90);

    SimTotals wide = run_known((SimSite){20, 16}, (SimBatch){"fit {#}", 8, {60, 4}, 0.1, 10});
    g_assert_cmpint(wide.requests, ==, 2);
    g_assert_cmpfloat(wide.seconds, <, 90);
}

static void test_no_job_starts_that_its_allocation_would_cut(void)
{
    SimSite site = {4, 8, .most_seconds = 600, .wait = 5};
    SimBatch batch = {"fit {#}", 500, minute, 0.2, 2};
    SimTotals totals = run_known(site, batch);
    g_assert_cmpint(totals.allocations, >=, 6);
    g_assert_cmpint(totals.cut, <=, 5);
    g_assert_cmpint(run_new(site, batch, 1).cut, <=, 5);
}

static void test_a_slow_node_gets_jobs_only_while_it_has_time_for_them(void)
{
    g_autofree char *path = NULL;
    close(g_file_open_tmp("brim-XXXXXX.csv", &path, NULL));
    g_file_set_contents(path, "node,cores,memory_gb,speed\nn1,8,32,1\nn2,8,32,0.25\n", -1, NULL);
    SimTotals totals = run_known((SimSite){2, 8, .most_seconds = 900, .last_speed = 0.25},
                                 (SimBatch){"fit {#}", 500, minute, 0.05, 2, .cluster_file = path});
    g_remove(path);
    g_assert_cmpint(totals.jobs_on_last_node, >, 40);
    g_assert_cmpint(totals.cut, ==, 0);
}

static void test_a_job_that_is_longer_than_any_allocation_is_still_tried(void)
{
    SimTotals totals =
        run_known((SimSite){2, 2, .most_seconds = 60}, (SimBatch){"fit {#}", 4, {300, 1}, 0, 2});
    g_assert_cmpint(totals.starts, ==, 4);
}

static void test_a_busy_controller_is_waited_for_and_not_flooded(void)
{
    SimTotals totals =
        run_new((SimSite){4, 8, .busy_seconds = 600}, (SimBatch){"fit {#}", 64, minute, 0, 4}, 1);
    g_assert_cmpint(totals.done, ==, 64);
    g_assert_cmpint(totals.requests, <=, 20);
}

static void test_a_limit_on_requests_halts_nothing_and_is_seldom_tried(void)
{
    SimTotals totals =
        run_new((SimSite){9, 2, .most_requests = 2}, (SimBatch){"fit {#}", 80, minute, 0, 9}, 1);
    g_assert_cmpint(totals.done, ==, 80);
    g_assert_cmpstr(totals.halted, ==, "");
    g_assert_cmpfloat(totals.requests, <=, 10 + totals.seconds / 50);
}

static void test_failing_nodes_lose_their_jobs_and_only_retries_repeat_them(void)
{
    int failed = 0;
    for (guint32 seed = 1; seed <= 12; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        SimSite site = {g_rand_int_range(random, 1, 6), g_rand_int_range(random, 1, 9),
                        .wait = g_rand_double_range(random, 0, 100), .lifetime = 600};
        Phase phase = {g_rand_double_range(random, 5, 90), g_rand_double_range(random, 0.05, 2)};
        SimBatch batch = {"fit {#}", 100, phase, 0.3, 4, .retries = seed % 2 ? 20 : 0};
        SimTotals totals = run_new(site, batch, seed);
        g_assert_cmpstr(totals.halted, ==, "");
        int lost = totals.failed + totals.cut;
        g_assert_cmpint(totals.repeats, ==, batch.retries ? lost : 0);
        g_assert_cmpint(totals.done, ==, batch.retries ? 100 : 100 - lost);
        g_assert_cmpint(totals.most_held, <=, 4);
        g_assert_cmpfloat(totals.longest_idle, <, 60);
        failed += totals.failed;
    }
    g_assert_cmpint(failed, >, 20);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cluster/busy-cores", test_new_jobs_keep_the_allocated_cores_busy);
    g_test_add_func("/cluster/requests", test_requests_fit_known_work);
    g_test_add_func("/cluster/time-left", test_no_job_starts_that_its_allocation_would_cut);
    g_test_add_func("/cluster/slow-node",
                    test_a_slow_node_gets_jobs_only_while_it_has_time_for_them);
    g_test_add_func("/cluster/too-long",
                    test_a_job_that_is_longer_than_any_allocation_is_still_tried);
    g_test_add_func("/cluster/busy-controller",
                    test_a_busy_controller_is_waited_for_and_not_flooded);
    g_test_add_func("/cluster/limit", test_a_limit_on_requests_halts_nothing_and_is_seldom_tried);
    g_test_add_func("/cluster/failures",
                    test_failing_nodes_lose_their_jobs_and_only_retries_repeat_them);
    return g_test_run();
}
