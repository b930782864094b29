#include "drivers/learn/timeline.h"

#include <math.h>

#include "base/agenda.h"
#include "base/order.h"

static int by_submission(const void *first, const void *second)
{
    const LoggedJob *a = first, *b = second;
    return compare_numbers(a->submit, b->submit);
}

void timeline_sort(JobLog *log)
{
    for (guint i = 1; i < log->jobs->len; i++)
        if (by_submission(job_log_at(log, i - 1), job_log_at(log, i)) > 0)
            g_array_sort(log->jobs, by_submission);
}

/* A job is on the agenda as twice its place while it waits, and as one more while it runs. */
static void catch_up(const JobLog *log, const Predictor *predictor, void *state, void **handles,
                     Agenda *agenda, double now)
{
    for (Due due; agenda_take(agenda, now, &due);) {
        FinishedJob job = finished_job_of_logged(job_log_at(log, due.id / 2));
        if (due.id % 2) {
            predictor->learn(state, handles[due.id / 2], &job);
        } else {
            predictor->start(state, handles[due.id / 2], &job.request);
            agenda_add(agenda, job.ended, due.id + 1);
        }
    }
}

void timeline_play(const JobLog *log, const Predictor *predictor, const PredictorSetup *setup,
                   Range *ranges)
{
    void *state = predictor->create(setup);
    g_autofree void **handles = g_new(void *, log->jobs->len);
    g_auto(Agenda) agenda = {0};
    for (size_t i = 0; i < log->jobs->len; i++) {
        const LoggedJob *job = job_log_at(log, i);
        catch_up(log, predictor, state, handles, &agenda, job->submit);
        JobRequest request = job_request_of_logged(job);
        Prediction prediction = predictor->predict(state, &request);
        handles[i] = prediction.handle;
        agenda_add(&agenda, logged_start(job), 2 * i);
        if (ranges)
            ranges[i] =
                predictor->is_oracle ? (Range){job->run, job->run, job->run} : prediction.range;
    }
    catch_up(log, predictor, state, handles, &agenda, INFINITY);
    predictor->destroy(state);
}

static int by_time_and_place(const void *first, const void *second)
{
    const Due *a = first, *b = second;
    int order = compare_numbers(a->time, b->time);
    return order ? order : (a->id > b->id) - (a->id < b->id);
}

void timeline_follow(const JobLog *log, const Follower *follower)
{
    size_t count = log->jobs->len;
    g_autofree Due *submissions = g_new(Due, count + 1);
    for (size_t i = 0; i < count; i++)
        submissions[i] = (Due){job_log_at(log, i)->submit, i};
    qsort(submissions, count, sizeof *submissions, by_time_and_place);
    submissions[count].time = INFINITY;
    g_auto(Agenda) ends = {0};
    for (size_t i = 0; i <= count; i++) {
        for (Due end; agenda_take(&ends, submissions[i].time, &end);)
            follower->end(follower->data, end.id);
        if (i == count)
            break;
        follower->submit(follower->data, submissions[i].id);
        agenda_add(&ends, logged_end(job_log_at(log, submissions[i].id)), submissions[i].id);
    }
}
