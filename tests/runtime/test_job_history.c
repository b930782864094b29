#include "check.h"
#include "core/runtime/job_history.h"

static FinishedJob job_at(double submit, double seconds)
{
    LoggedJob job = logged_blank();
    job.submit = submit;
    job.run = seconds;
    return finished_job_of_logged(&job);
}

static void only_jobs_that_had_ended_are_evidence_in_whatever_order_they_came(void)
{
    g_autoptr(JobHistory) history = job_history_new();
    FinishedJob late = job_at(0, 5000), early = job_at(0, 70);
    job_history_add(history, &late);
    job_history_add(history, &early);
    const double times[] = {69, 70, 4999, 5000};
    const size_t known[] = {0, 1, 1, 2};
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        FinishedJob job = job_at(times[i], NAN);
        g_assert_cmpuint(job_history_predict(history, &job.request, NULL).like_jobs, ==, known[i]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(only_jobs_that_had_ended_are_evidence_in_whatever_order_they_came);
    return g_test_run();
}
