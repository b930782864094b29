/* The advisor against a controller that does as it is told, or does not. */

#include "controller.h"

#include "drivers/learn/stores.h"
#include "drivers/learn/timeline.h"
#include "drivers/slurm/knowledge.h"
#include "drivers/slurm/plan.h"
#include "io/store/journal.h"
#include "io/store/sql.h"

static const AdvisorSetup run_times = {.sets_run_times = true};

/* As a crash leaves it. */
static Home *home_with(Change change)
{
    Home *home = scratch_home();
    g_autoptr(Store) store = stores_open(home, STORE_SLURM, STORE_WRITER, 0, NULL);
    store_add_change(store, &change);
    g_assert_true(store_check(store, NULL));
    return home;
}

static void time_min_goes_as_soon_as_it_would_kill(void)
{
    g_autoptr(Home) home =
        home_with((Change){0, 1, CHANGE_TIME_MIN, CHANGE_INTENDED, "7", "0", "2", .reason = ""});
    Controller slurm = controller();
    slurm.time_min = "2:00";
    g_autoptr(Advisor) advisor = advisor_for(home, &slurm, run_times);
    run_cycles(advisor, 1);
    g_assert_cmpint(slurm.updates, ==, 0);
    slurm.option = "bf_continue";
    run_cycles(advisor, 1);
    g_assert_cmpstr(slurm.time_min, ==, "0:00");
}

static void a_job_has_a_time_min_only_while_it_waits_for_its_turn(void)
{
    g_autoptr(Home) home = scratch_home();
    Controller slurm = controller();
    slurm.like_jobs = 3;
    g_autoptr(Advisor) advisor = advisor_for(home, &slurm, run_times);
    const char *const steps[][2] = {{"None", "0:00"},      {"Dependency", "0:00"},
                                    {"BeginTime", "0:00"}, {"Priority", "1:00"},
                                    {"None", "1:00"},      {"AssocGrpCPURunMinutesLimit", "0:00"},
                                    {"Resources", "1:00"}};
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        slurm.reason = steps[i][0];
        run_cycles(advisor, 2);
        g_assert_cmpstr(slurm.time_min, ==, steps[i][1]);
    }
}

static void the_time_min_of_a_running_job_is_undone_once_it_waits_again(void)
{
    g_autoptr(Home) home =
        home_with((Change){0, 1, CHANGE_TIME_MIN, CHANGE_UNDOING, "7", "0", "2", .reason = ""});
    Controller slurm = controller();
    slurm.time_min = "2:00";
    slurm.has_started = true;
    g_autoptr(Advisor) advisor = advisor_for(home, &slurm, run_times);
    Undone undone;
    g_assert_true(advisor_undo(advisor, &undone, NULL));
    g_assert_cmpuint(undone.undone + undone.running, ==, 0);
    g_assert_cmpuint(undone.time_mins, ==, 1);
    slurm.has_started = false;
    g_assert_true(advisor_undo(advisor, &undone, NULL));
    g_assert_cmpstr(slurm.time_min, ==, "0:00");
}

static void what_a_user_has_changed_since_is_left_alone(void)
{
    g_autoptr(Home) home =
        home_with((Change){0, 1, CHANGE_TIME_MIN, CHANGE_APPLIED, "7", "0", "2", .reason = ""});
    Controller slurm = controller();
    slurm.time_min = "9:00";
    g_autoptr(Advisor) advisor = advisor_for(home, &slurm, run_times);
    Undone undone;
    g_assert_true(advisor_undo(advisor, &undone, NULL));
    g_assert_cmpint(slurm.updates, ==, 0);
}

static void half_a_move_is_undone_whatever_its_partition_and_a_refusal_is_told(void)
{
    g_autoptr(Home) home =
        home_with((Change){0, 1, CHANGE_MOVE, CHANGE_INTENDED, "7", "main", "n1", .reason = ""});
    Controller slurm = controller();
    slurm.partition = "extra";
    slurm.obeys = false;
    g_autoptr(Advisor) advisor = advisor_for(home, &slurm, run_times);
    Undone undone;
    g_autoptr(GError) error = NULL;
    g_assert_false(advisor_undo(advisor, &undone, &error));
    assert_refused(&error, "still holds 1");
    slurm.obeys = true;
    g_assert_true(advisor_undo(advisor, &undone, NULL));
    g_assert_cmpstr(slurm.partition, ==, "main");
}

static void a_job_is_learned_once_though_storing_it_failed(void)
{
    g_autoptr(Home) home = scratch_home();
    Controller slurm = controller();
    slurm.like_jobs = 2;
    g_autoptr(Advisor) advisor = advisor_for(home, &slurm, run_times);
    sql_script(advisor->accounting, "CREATE TRIGGER fault BEFORE INSERT ON logged WHEN"
                                    " (SELECT count(*) FROM logged) BEGIN"
                                    " SELECT RAISE(ABORT, 'fault'); END");
    run_cycles(advisor, 2);
    sql_script(advisor->accounting, "DROP TRIGGER fault");
    run_cycles(advisor, 2);
    g_assert_cmpfloat(store_scoreboard(advisor->journal).jobs, ==, 2);
    g_assert_cmpint(slurm.updates, ==, 0);
}

static void a_job_with_no_limit_needs_like_jobs_too(void)
{
    g_autoptr(Home) home = scratch_home();
    Controller slurm = controller();
    slurm.limit = "UNLIMITED";
    g_autoptr(Advisor) advisor = advisor_for(home, &slurm, run_times);
    for (; slurm.like_jobs <= 3; slurm.like_jobs++) {
        run_cycles(advisor, 1);
        g_assert_cmpint(knowledge_has_slack(advisor, slurm_job(advisor->state, "7")), ==,
                        slurm.like_jobs == 3);
    }
}

static void a_weight_is_set_again_after_each_reset_but_not_after_each_refusal(void)
{
    g_autoptr(Home) home = scratch_home();
    g_autoptr(GArray) cluster = g_array_new(false, false, sizeof(Node));
    g_array_append_vals(cluster, &(Node){.name = "n1", .cores = 1, .speed = 1}, 1);
    Controller slurm = controller();
    g_autoptr(Advisor) advisor =
        advisor_for(home, &slurm, (AdvisorSetup){.sets_weights = true, .cluster = cluster});
    for (int resets = 0; resets <= MOST_TRIES; resets++) {
        run_cycles(advisor, 2);
        g_assert_cmpint(slurm.weight, ==, 1);
        slurm.weight = 50;
    }
    slurm.obeys = false;
    slurm.updates = 0;
    run_cycles(advisor, 2 * MOST_TRIES);
    g_assert_cmpint(slurm.updates, ==, MOST_TRIES);
}

static void the_scoreboard_has_a_risk_only_with_overcommit(void)
{
    g_autoptr(Home) home = scratch_home();
    Controller slurm = controller();
    for (int overcommits = 1; overcommits >= 0; overcommits--) {
        g_autoptr(Advisor) advisor =
            advisor_for(home, &slurm, (AdvisorSetup){.overcommits = overcommits});
        run_cycles(advisor, 1);
        double risk = store_scoreboard(advisor->journal).risk;
        g_assert_true(overcommits ? risk == advisor->setup.risk : isnan(risk));
    }
}

/* Jobs of two users that wait and overlap. The second is like the controller's job 7. */
static JobLog *busy_log(double now)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    JobLog *log = job_log_new();
    for (int i = 0; i < 300; i++) {
        g_autofree char *id = g_strdup_printf("%d", 100 + i);
        LoggedJob job = logged_blank();
        job.id = id;
        job.user = i % 4 ? "root" : "ada";
        job.name = i % 3 ? "x" : "y";
        job.queue = "main";
        job.submit = now - 60 * (300 - i);
        job.start = job.submit + 60 * g_rand_int_range(random, 0, 10);
        job.run =
            60 * g_rand_int_range(random, 1, i % 3 ? 5 : 25) + g_rand_int_range(random, 0, 30);
        job.limit = 1800;
        job.cpus = 1;
        job_log_add(log, &job);
    }
    return log;
}

static void slurm_predicts_as_eval_runtime_does(void)
{
    g_autoptr(Home) home = scratch_home();
    double now = floor(clock_unix());
    g_autoptr(JobLog) log = busy_log(now);
    Controller slurm = controller();
    slurm.log = log;
    Range served[2];
    double times[2];
    /* The second advisor starts from what the first has stored, and learns the rest. */
    for (int i = 0; i < 2; i++) {
        g_autoptr(Advisor) advisor = advisor_for(home, &slurm, run_times);
        slurm.now = now - 3030 + 3000 * i;
        /* No job ends in the rest of this minute, while the cycle's own time passes. */
        g_assert_true(advisor_cycle(advisor, slurm.now, NULL));
        g_assert_cmpuint(advisor->state->jobs->len, >, 3);
        times[i] = advisor->state->time;
        served[i] = knowledge_job(advisor, slurm_job(advisor->state, "7"))->range;
    }
    for (int i = 0; i < 2; i++) {
        g_autoptr(JobLog) whole = busy_log(now);
        LoggedJob seventh = *job_log_at(log, 1);
        seventh.id = "7";
        seventh.submit = times[i];
        job_log_add(whole, &seventh);
        timeline_sort(whole);
        g_autofree Range *ranges = g_new(Range, whole->jobs->len);
        timeline_play(whole, &predictor_brim, &(PredictorSetup){.processors = NAN}, ranges);
        size_t place = 0;
        while (!g_str_equal(job_log_at(whole, place)->id, "7"))
            place++;
        g_assert_cmpfloat(served[i].seconds, ==, ranges[place].seconds);
        g_assert_cmpfloat(served[i].low, ==, ranges[place].low);
        g_assert_cmpfloat(served[i].high, ==, ranges[place].high);
    }
    g_assert_cmpfloat(served[0].high, !=, served[1].high);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(time_min_goes_as_soon_as_it_would_kill);
    ADD_TEST(a_job_has_a_time_min_only_while_it_waits_for_its_turn);
    ADD_TEST(the_time_min_of_a_running_job_is_undone_once_it_waits_again);
    ADD_TEST(what_a_user_has_changed_since_is_left_alone);
    ADD_TEST(half_a_move_is_undone_whatever_its_partition_and_a_refusal_is_told);
    ADD_TEST(a_job_is_learned_once_though_storing_it_failed);
    ADD_TEST(a_job_with_no_limit_needs_like_jobs_too);
    ADD_TEST(a_weight_is_set_again_after_each_reset_but_not_after_each_refusal);
    ADD_TEST(the_scoreboard_has_a_risk_only_with_overcommit);
    ADD_TEST(slurm_predicts_as_eval_runtime_does);
    return g_test_run();
}
