#include "check.h"
#include "drivers/queue/dependants.h"
#include "io/store/dependencies.h"
#include "io/store/jobs.h"

#define JOBS 60

static Store *open_store(void)
{
    return store_open(&(StoreAccess){.path = ":memory:", .name = "memory"}, NULL);
}

static void add_job(Store *store, const int64_t *needs, size_t count)
{
    g_autoptr(Job) job = job_new();
    job->lane = -1;
    job->blocked = count > 0;
    store_save_job(store, job);
    for (size_t i = 0; i < count; i++)
        store_add_dependency(store, job->id, needs[i], false);
}

/* Returns how many steps the dependants took to follow. */
static int change(Store *store, int64_t id, JobState state, int64_t step)
{
    g_autoptr(Job) job = store_job(store, id);
    job->state = state;
    job->tries = state != JOB_QUEUED;
    store_save_job(store, job);
    dependants_note(store, job);
    int steps = 0;
    for (bool has_changed; store_has_unsettled(store); steps++)
        dependants_settle(store, step, &has_changed);
    g_assert_true(store_check(store, NULL));
    return steps;
}

static void a_long_chain_ends_and_comes_back_in_steps(void)
{
    g_autoptr(Store) store = open_store();
    for (int64_t id = 0; id < 3000; id++)
        add_job(store, &id, id > 0);
    g_assert_cmpint(change(store, 1, JOB_FAILED, 100), >=, 30);
    g_autoptr(Job) second = store_job(store, 2);
    g_autoptr(Job) last = store_job(store, 3000);
    assert_mentions(second->reason, "job 1, which failed");
    assert_mentions(last->reason, "job 2999, which did not run");
    change(store, 1, JOB_QUEUED, 100);
    int64_t counts[JOB_STATES];
    store_count_states(store, counts);
    g_assert_cmpint(counts[JOB_QUEUED], ==, 3000);
}

/* A job that has not run is cancelled exactly if one of its needs has failed or is cancelled, and
 * else is blocked exactly if one has yet to succeed. */
static void check_graph(Store *store, int64_t needs[JOBS + 1][2])
{
    for (int64_t id = 4; id <= JOBS; id++) {
        g_autoptr(Job) job = store_job(store, id);
        g_autoptr(Job) first = store_job(store, needs[id][0]);
        g_autoptr(Job) second = store_job(store, needs[id][1]);
        if (job->tries)
            continue;
        g_assert_cmpint(job->state == JOB_CANCELLED, ==,
                        MAX(first->state, second->state) > JOB_DONE);
        g_assert_cmpint(job->blocked, ==, first->state != JOB_DONE || second->state != JOB_DONE);
    }
}

static void any_graph_follows_its_failures_and_retries(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(13);
    for (int graph = 0; graph < 5; graph++) {
        g_autoptr(Store) store = open_store();
        int64_t needs[JOBS + 1][2];
        for (int id = 1; id <= JOBS; id++) {
            for (size_t i = 0; i < 2; i++)
                needs[id][i] = id < 4 ? 0 : g_rand_int_range(random, 1, id);
            add_job(store, needs[id], id < 4 ? 0 : 2);
        }
        for (int round = 0; round < 600; round++) {
            g_autoptr(Job) job = store_job(store, g_rand_int_range(random, 1, JOBS + 1));
            JobState end = g_rand_boolean(random) ? JOB_DONE : JOB_FAILED;
            if (job->state != JOB_FAILED && (job->state != JOB_QUEUED || job->blocked))
                continue;
            change(store, job->id, job->state == JOB_FAILED ? JOB_QUEUED : end, 1 + round % 7);
            check_graph(store, needs);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_long_chain_ends_and_comes_back_in_steps);
    ADD_TEST(any_graph_follows_its_failures_and_retries);
    return g_test_run();
}
