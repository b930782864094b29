/* What the advisor must keep to when something around it fails or is set up otherwise. */

#include "controller.h"

#include "drivers/slurm/setup.h"
#include "io/store/sql.h"

/* It runs on n1, where job 7, which has no like jobs, must then not start. */
#define MOVED_JOB                                                                                  \
    "8|8|N/A|RUNNING|0|root|over|n1|1|1|cpu=1|30:00|0:00|None|1|1|1|OK|N/A|N/A|N/A|N/A|n1|(null)|" \
    "(null)|(null)|N/A|N/A||y|a|normal|||\n"

static const AdvisorSetup overcommit = {.overcommits = true, .partitions = "main"};

static GMutex slurmdbd;

static GString *answer_behind_slurmdbd(const char *const *argv, void *data, GError **error)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED =
        g_str_equal(*argv, "sacct") ? g_mutex_locker_new(&slurmdbd) : NULL;
    return controller_answer(argv, data, error);
}

static void cycles_go_on_while_sacct_hangs_and_learn_when_it_answers(void)
{
    g_autoptr(Home) home = scratch_home();
    Controller slurm = controller();
    slurm.like_jobs = 3;
    slurm.more_rows = MOVED_JOB;
    AdvisorSetup setup = overcommit;
    setup.control.run = answer_behind_slurmdbd;
    setup.sacct_seconds = 0.01;
    g_autoptr(Advisor) advisor = advisor_for(home, &slurm, setup);
    g_mutex_lock(&slurmdbd);
    run_cycles(advisor, 1);
    g_assert_cmpint(slurm.reservations, ==, 1);
    run_cycles(advisor, 1);
    g_assert_cmpfloat(advisor->scoreboard.jobs, ==, 0);
    g_mutex_unlock(&slurmdbd);
    g_assert_true(sacct_call_wait(advisor->sacct, INFINITY));
    advisor->setup.sacct_seconds = 0;
    run_cycles(advisor, 1);
    g_assert_cmpfloat(advisor->scoreboard.jobs, ==, 3);
}

static void a_shared_node_is_reserved_though_the_journal_cannot_be_written(void)
{
    g_autoptr(Home) home = scratch_home();
    Controller slurm = controller();
    slurm.more_rows = MOVED_JOB;
    g_autoptr(Advisor) advisor = advisor_for(home, &slurm, overcommit);
    sql_script(advisor->journal, "CREATE TRIGGER fault BEFORE INSERT ON changes BEGIN"
                                 " SELECT RAISE(ABORT, 'fault'); END");
    g_autoptr(GError) error = NULL;
    g_assert_false(advisor_cycle(advisor, clock_unix(), &error));
    g_assert_cmpint(slurm.reservations, ==, 1);
}

static void a_shared_node_stays_reserved_when_overcommit_is_blocked(void)
{
    g_autoptr(Home) home = scratch_home();
    Controller slurm = controller();
    slurm.more_rows = MOVED_JOB;
    slurm.lacks_guard = true;
    slurm.reason = "ReqNodeNotAvail, May be reserved for other job";
    g_autoptr(Advisor) advisor = advisor_for(home, &slurm, overcommit);
    run_cycles(advisor, 1);
    g_assert_true(isnan(advisor->scoreboard.risk));
    g_assert_cmpint(slurm.reservations, ==, 1);
}

/* A job like job 7. */
static void add_row(GString *rows, int id, const char *node, const char *comment)
{
    g_string_append_printf(
        rows,
        "%d|%d|N/A|%s|0|root|main|%s|1|1|cpu=1,mem=1M|30:00|0:00|None|1|%d|%.0f|OK|N/A|N/A|N/A|N/A|"
        "|(null)|(null)|(null)|N/A|N/A|%s|x|a|normal|||\n",
        id, id, *node ? "RUNNING" : "PENDING", node, id, clock_unix() + 100, comment);
}

static void a_move_is_soon_followed_up_if_any_waiting_job_opts_out(void)
{
    g_autoptr(Home) home = scratch_home();
    for (int opts_out = 0; opts_out < 2; opts_out++) {
        g_autoptr(GString) rows = g_string_new("");
        add_row(rows, 8, "n1", "");
        for (int id = 10; id < 50; id++)
            add_row(rows, id, "", opts_out && id == 49 ? "no-brim" : "");
        Controller slurm = controller();
        slurm.like_jobs = 3;
        slurm.is_full = true;
        slurm.more_rows = rows->str;
        g_autoptr(Advisor) advisor = advisor_for(home, &slurm, overcommit);
        Samples *samples = g_new0(Samples, 1);
        samples->stale_at = INFINITY;
        usage_window_add(&samples->window, 0.1, 0.1, NULL);
        g_hash_table_insert(advisor->samples, g_strdup("n1/8"), samples);
        run_cycles(advisor, 1);
        g_assert_cmpint(slurm.updates, ==, 1);
        g_assert_cmpint(advisor_pause(advisor, 15) < 15, ==, opts_out);
        run_cycles(advisor, 1);
        g_assert_cmpfloat(advisor_pause(advisor, 15), ==, 15);
    }
}

static void only_jobs_that_have_opted_in_are_touched(void)
{
    const AdvisorSetup setups[] = {{.users = "ann,root"},
                                   {.users = "ann", .accounts = "a"},
                                   {.qos = "normal"},
                                   {.users = "ann", .accounts = "b", .qos = "high"}};
    g_autoptr(Home) home = scratch_home();
    for (size_t i = 0; i < G_N_ELEMENTS(setups); i++) {
        Controller slurm = controller();
        slurm.like_jobs = 3;
        AdvisorSetup setup = setups[i];
        setup.sets_run_times = true;
        g_autoptr(Advisor) advisor = advisor_for(home, &slurm, setup);
        run_cycles(advisor, 2);
        g_assert_cmpint(slurm.updates > 0, ==, i < 3);
    }
}

static void a_node_that_the_cluster_file_does_not_name_keeps_its_weight(void)
{
    g_autoptr(Home) home = scratch_home();
    g_autoptr(GArray) cluster = g_array_new(false, false, sizeof(Node));
    g_array_append_vals(cluster, &(Node){.name = "n1", .cores = 1, .speed = 1}, 1);
    Controller slurm = controller();
    g_autoptr(Advisor) advisor =
        advisor_for(home, &slurm, (AdvisorSetup){.sets_weights = true, .cluster = cluster});
    run_cycles(advisor, 2);
    g_assert_cmpint(slurm.weight, ==, 1);
    g_array_index(cluster, Node, 0).name = "n2";
    run_cycles(advisor, 1);
    g_assert_cmpint(g_array_index(advisor->changes, Change, 0).state, ==, CHANGE_UNDOING);
}

static void overcommit_needs_munge_at_the_socket_that_slurm_uses(void)
{
    const char *const cases[][3] = {{"auth/munge", "(null)", NULL},
                                    {"auth/munge", "ttl=60,socket=/a/b,cred_expire=9", "/a/b"},
                                    {"auth/munge", "/c", "/c"},
                                    {"auth/slurm", "use_client_ids", NULL}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Controller slurm = controller();
        g_autoptr(SlurmState) state =
            control_read_state(&(Control){controller_answer, &slurm}, 0, NULL);
        g_hash_table_insert(state->config, "AuthType", (char *)cases[i][0]);
        g_hash_table_insert(state->config, "AuthInfo", (char *)cases[i][1]);
        g_autoptr(GArray) findings = setup_review(state, "main", "over");
        g_assert_cmpint(!setup_blocker(findings, FEATURE_OVERCOMMIT), ==, i < 3);
        g_autofree char *socket = setup_munge_socket(state);
        g_assert_cmpstr(socket, ==, cases[i][2]);
    }
}

static void overcommit_is_blocked_by_a_plugin_that_gives_jobs_every_partition(void)
{
    Controller slurm = controller();
    g_autoptr(SlurmState) state =
        control_read_state(&(Control){controller_answer, &slurm}, 0, NULL);
    g_hash_table_insert(state->config, "JobSubmitPlugins", "lua,all_partitions");
    g_autoptr(GArray) findings = setup_review(state, "main", "over");
    assert_mentions(setup_blocker(findings, FEATURE_OVERCOMMIT)->text, "all_partitions");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(cycles_go_on_while_sacct_hangs_and_learn_when_it_answers);
    ADD_TEST(a_shared_node_is_reserved_though_the_journal_cannot_be_written);
    ADD_TEST(a_shared_node_stays_reserved_when_overcommit_is_blocked);
    ADD_TEST(a_move_is_soon_followed_up_if_any_waiting_job_opts_out);
    ADD_TEST(only_jobs_that_have_opted_in_are_touched);
    ADD_TEST(a_node_that_the_cluster_file_does_not_name_keeps_its_weight);
    ADD_TEST(overcommit_needs_munge_at_the_socket_that_slurm_uses);
    ADD_TEST(overcommit_is_blocked_by_a_plugin_that_gives_jobs_every_partition);
    return g_test_run();
}
