#include "check.h"
#include "drivers/learn/advice.h"

#define GIB 0x1p30
#define HOUR 3600.0
#define RISK 0.01

/* It asks for 16 GiB, 10 hours and 8 CPUs, and uses 1 GiB and one core for 10 minutes. */
static LoggedJob modest_job(int number)
{
    LoggedJob job = logged_blank();
    job.user = "ann";
    job.name = "align";
    job.submit = 11 * HOUR * number;
    job.run = job.cpu_time = 600;
    job.limit = 10 * HOUR;
    job.cpus = 8;
    job.memory = GIB;
    job.memory_request = 16 * GIB;
    return job;
}

static JobLog *modest_log(int count)
{
    JobLog *log = job_log_new();
    for (int i = 0; i < count; i++) {
        LoggedJob job = modest_job(i);
        job_log_add(log, &job);
    }
    return log;
}

static LoggedJob *job_at(const JobLog *log, size_t i)
{
    return &g_array_index(log->jobs, LoggedJob, i);
}

static Advice advice_for(const JobLog *log, LoggedJob job, size_t count)
{
    g_autoptr(Recommender) recommender = recommender_new(log, RISK);
    return recommender_advise(recommender, &job, count);
}

static Advice next_advice(const JobLog *log)
{
    return advice_for(log, modest_job(0), 1);
}

static void too_little_history_keeps_the_request(void)
{
    for (int count = 0; count < 2; count++) {
        g_autoptr(JobLog) log = modest_log(count);
        Advice advice = next_advice(log);
        g_assert_true(advice.memory.basis == BASIS_NONE && advice.memory.value == 16 * GIB);
        g_assert_true(advice.limit.basis == BASIS_NONE && advice.limit.value == 10 * HOUR);
        g_assert_true(advice.cpus.basis == BASIS_NONE && advice.cpus.value == 8);
        g_autofree char *basis = advice_describe_basis(&advice.memory);
        assert_mentions(basis, "too little history");
    }
}

static void the_margin_narrows_as_like_jobs_agree(void)
{
    g_autoptr(JobLog) few = modest_log(3), many = modest_log(300);
    Advice early = next_advice(few), late = next_advice(many);
    assert_between(early.memory.value, 1.3 * GIB, 4 * GIB);
    assert_between(late.memory.value, GIB, 1.2 * GIB);
    assert_between(late.limit.value, 660, HOUR);
    g_assert_cmpfloat(late.limit.value, <, early.limit.value);
    g_assert_cmpfloat(late.cpus.value, ==, 1);
}

static void taking_the_advice_again_and_again_stays_safe_and_asks_no_more(void)
{
    g_autoptr(JobLog) log = modest_log(4);
    LoggedJob job = modest_job(0);
    for (int i = 4; i < 40; i++) {
        Advice advice = advice_for(log, job, 1);
        assert_between(advice.memory.value, job.memory, job.memory_request);
        assert_between(advice.limit.value, job.run, job.limit);
        job.memory_request = advice.memory.value;
        job.limit = advice.limit.value;
        job.cpus = advice.cpus.value;
        job.submit = modest_job(i).submit;
        job_log_add(log, &job);
    }
    g_assert_cmpfloat(job.memory_request, <, 2 * GIB);
}

static void a_killed_job_is_a_lower_bound(void)
{
    for (int count = 1; count <= 400; count *= 20) {
        g_autoptr(JobLog) log = modest_log(count);
        LoggedJob *last = job_at(log, log->jobs->len - 1);
        last->failed = last->is_out_of_memory = true;
        g_assert_cmpfloat(next_advice(log).memory.value, >, 16 * GIB);
        g_assert_cmpuint(next_advice(log).memory.killed, ==, 1);
        last->is_out_of_memory = false;
        last->is_timed_out = true;
        last->run = last->limit;
        g_assert_cmpfloat(next_advice(log).limit.value, >, 10 * HOUR);
    }
}

static void an_earlier_time_out_counts_as_longer_than_it_ran(void)
{
    g_autoptr(JobLog) log = modest_log(100);
    for (size_t i = 0; i < 100; i++) {
        job_at(log, i)->run = i % 2 ? 600 : HOUR;
        /* Fewer CPUs would lengthen the limit too. */
        job_at(log, i)->cpu_time = NAN;
    }
    LoggedJob job = modest_job(0);
    double whole = advice_for(log, job, 1).limit.value;
    for (size_t i = 0; i < 100; i += 2)
        job_at(log, i)->is_timed_out = true;
    g_assert_cmpfloat(advice_for(log, job, 1).limit.value, >, 1.5 * whole);
}

static void failures_of_other_users_tighten_the_risk(void)
{
    double advised[2];
    for (int is_surprised = 0; is_surprised <= 1; is_surprised++) {
        g_autoptr(JobLog) log = modest_log(404);
        /* Each user has four jobs, of which the last may be far larger. The last user is ann. */
        for (size_t i = 0; i < 400; i++) {
            g_autofree char *user = g_strdup_printf("u%zu", i / 4);
            job_at(log, i)->user = g_string_chunk_insert(log->text, user);
            job_at(log, i)->memory = is_surprised && i % 4 == 3 ? 8 * GIB : GIB;
        }
        advised[is_surprised] = next_advice(log).memory.value;
    }
    g_assert_cmpfloat(advised[1], >, 1.3 * advised[0]);
}

static void a_kill_alone_lowers_no_request(void)
{
    g_autoptr(JobLog) log = modest_log(1);
    job_at(log, 0)->failed = job_at(log, 0)->is_out_of_memory = true;
    LoggedJob job = modest_job(0);
    job.memory_request = 256 * GIB;
    g_assert_cmpfloat(advice_for(log, job, 1).memory.value, ==, 256 * GIB);
}

static void a_request_that_is_too_low_or_missing_gets_a_margin(void)
{
    g_autoptr(JobLog) log = modest_log(4);
    LoggedJob job = modest_job(0);
    job.memory_request = GIB / 2;
    assert_between(advice_for(log, job, 1).memory.value, 1.1 * GIB, 3 * GIB);
    job.memory_request = NAN;
    assert_between(advice_for(log, job, 1).memory.value, 1.1 * GIB, 3 * GIB);
}

static void a_new_kind_gets_more_only_if_its_user_passes_requests(void)
{
    g_autoptr(JobLog) log = modest_log(20);
    LoggedJob job = modest_job(0);
    job.name = "other";
    g_assert_cmpint(advice_for(log, job, 1).memory.basis, ==, BASIS_NONE);
    job_at(log, 10)->memory = 20 * GIB;
    g_assert_cmpint(advice_for(log, job, 1).memory.basis, ==, BASIS_USER);
    g_assert_cmpfloat(advice_for(log, job, 1).memory.value, >, 20 * GIB);
    job.user = "bob";
    g_assert_cmpint(advice_for(log, job, 1).memory.basis, ==, BASIS_NONE);
}

static void jobs_that_failed_at_once_lower_nothing(void)
{
    g_autoptr(JobLog) log = modest_log(50);
    for (size_t i = 0; i < 50; i++)
        job_at(log, i)->failed = true;
    Advice advice = next_advice(log);
    g_assert_cmpfloat(advice.memory.value, ==, 16 * GIB);
    g_assert_cmpfloat(advice.limit.value, ==, 10 * HOUR);
    g_assert_cmpfloat(advice.cpus.value, ==, 8);
}

static void a_burst_shows_less_and_gets_more(void)
{
    g_autoptr(JobLog) log = modest_log(30);
    Advice alone = next_advice(log), array = advice_for(log, modest_job(0), 1000);
    g_assert_cmpfloat(array.memory.value, >, 1.2 * alone.memory.value);
    g_assert_cmpfloat(array.limit.value, >, alone.limit.value);
    for (size_t i = 0; i < 30; i++)
        job_at(log, i)->submit = 0;
    g_assert_cmpfloat(next_advice(log).memory.value, >, alone.memory.value);
}

static void memory_follows_the_input(void)
{
    g_autoptr(JobLog) log = modest_log(100);
    for (size_t i = 0; i < 100; i++) {
        job_at(log, i)->input_bytes = 1e9 * (double)(1 + i % 10);
        job_at(log, i)->memory = GIB * (double)(1 + i % 10);
    }
    LoggedJob job = modest_job(0);
    g_assert_cmpfloat(advice_for(log, job, 1).memory.value, >=, 10 * GIB);
    job.input_bytes = 2e9;
    assert_between(advice_for(log, job, 1).memory.value, 2 * GIB, 5 * GIB);
    job.input_bytes = 40e9;
    assert_between(advice_for(log, job, 1).memory.value, 40 * GIB, 60 * GIB);
    g_assert_true(advice_for(log, job, 1).memory.uses_input);
}

static void fewer_cpus_never_cost_a_job_its_limit(void)
{
    g_autoptr(JobLog) log = modest_log(200);
    for (size_t i = 0; i < 200; i++)
        job_at(log, i)->cpu_time = 3 * 600;
    Advice advice = next_advice(log);
    g_assert_cmpfloat(advice.cpus.value, ==, 4);
    /* Three eighths of the run may have used all 8. */
    g_assert_cmpfloat(advice.limit.value, >=, 600 * (5.0 / 8 + 2 * 3.0 / 8));
    LoggedJob job = modest_job(0);
    job.limit = 700;
    g_assert_cmpfloat(advice_for(log, job, 1).cpus.value, ==, 8);
    job = modest_job(0);
    job.cpus = 16;
    g_assert_cmpint(advice_for(log, job, 1).cpus.basis, ==, BASIS_NONE);
}

static void a_kind_masks_numbers_except_in_a_workflow(void)
{
    LoggedJob one = modest_job(0), other = one;
    one.name = "step1_x22";
    other.name = "step20_x3";
    g_autofree char *name = advice_kind_name(&one);
    g_assert_cmpstr(name, ==, "step#_x#");
    g_assert_cmpint(advice_kind_key(&one), ==, advice_kind_key(&other));
    other.user = "bob";
    g_assert_cmpint(advice_kind_key(&one), !=, advice_kind_key(&other));
    other.user = one.user;
    one.workflow = other.workflow = WORKFLOW_NEXTFLOW;
    g_assert_cmpint(advice_kind_key(&one), !=, advice_kind_key(&other));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(too_little_history_keeps_the_request);
    ADD_TEST(the_margin_narrows_as_like_jobs_agree);
    ADD_TEST(taking_the_advice_again_and_again_stays_safe_and_asks_no_more);
    ADD_TEST(a_killed_job_is_a_lower_bound);
    ADD_TEST(an_earlier_time_out_counts_as_longer_than_it_ran);
    ADD_TEST(failures_of_other_users_tighten_the_risk);
    ADD_TEST(a_kill_alone_lowers_no_request);
    ADD_TEST(a_request_that_is_too_low_or_missing_gets_a_margin);
    ADD_TEST(a_new_kind_gets_more_only_if_its_user_passes_requests);
    ADD_TEST(jobs_that_failed_at_once_lower_nothing);
    ADD_TEST(a_burst_shows_less_and_gets_more);
    ADD_TEST(memory_follows_the_input);
    ADD_TEST(fewer_cpus_never_cost_a_job_its_limit);
    ADD_TEST(a_kind_masks_numbers_except_in_a_workflow);
    return g_test_run();
}
