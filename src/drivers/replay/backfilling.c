#include "drivers/replay/backfilling.h"

#include <math.h>

#include "base/agenda.h"
#include "drivers/replay/backlog.h"

/* Seconds. Shorter runs count as this long in the slowdown, as in Gaussier et al. (SC 2015). */
#define SLOWDOWN_FLOOR 10.0
/* A chart shows the highest of so many even steps in each of its bins. */
#define TIME_SERIES_STEPS (64 * (size_t)TIME_SERIES_BINS)

typedef struct {
    BacklogJob job;
    void *handle;
    double expected_end;
    unsigned revisions;
} ReplayedJob;

typedef struct {
    const JobLog *log;
    const Predictor *predictor;
    void *state;
    Backlog *backlog;
    Agenda agenda; /* each running job, at its end or at its expected end if that is sooner */
    ReplayedJob *progress;
    double *starts;
} Replay;

static double run_of(const LoggedJob *job)
{
    return fmin(job->run, job->limit);
}

static void submit(Replay *replay, size_t id)
{
    const LoggedJob *job = job_log_at(replay->log, id);
    JobRequest request = job_request_of_logged(job);
    Prediction prediction = replay->predictor->predict(replay->state, &request);
    double estimate = replay->predictor->is_oracle ? job->run : prediction.plan;
    replay->progress[id] = (ReplayedJob){{id, logged_cpus(job), fmin(estimate, job->limit)},
                                         .handle = prediction.handle};
    backlog_submit(replay->backlog, replay->progress[id].job);
}

static void await(Replay *replay, size_t id, double expected_end)
{
    double end = replay->starts[id] + run_of(job_log_at(replay->log, id));
    replay->progress[id].expected_end = expected_end;
    backlog_hold(replay->backlog, &replay->progress[id].job, expected_end);
    agenda_add(&replay->agenda, fmin(end, expected_end), id);
}

/* Without a distribution, the rising steps of Tsafrir, Etsion and Feitelson (2007). */
static double revised_run(Replay *replay, ReplayedJob *progress, double elapsed)
{
    static const double minutes[] = {1, 5, 15, 30, 60, 120, 300, 600, 1200, 3000, 6000};
    if (replay->predictor->revise)
        return replay->predictor->revise(replay->state, progress->handle, elapsed);
    size_t step = progress->revisions++;
    return step < G_N_ELEMENTS(minutes) ? elapsed + 60 * minutes[step] : 2 * elapsed;
}

static void attend(Replay *replay, Due due)
{
    const LoggedJob *job = job_log_at(replay->log, due.id);
    ReplayedJob *progress = &replay->progress[due.id];
    double start = replay->starts[due.id], elapsed = due.time - start;
    backlog_release(replay->backlog, &progress->job, progress->expected_end);
    if (due.time < start + run_of(job)) {
        double run = fmax(revised_run(replay, progress, elapsed), elapsed + 1);
        double end = start + fmin(run, job->limit);
        await(replay, due.id, end);
        return;
    }
    FinishedJob ended = {job_request_of_logged(job), due.time, run_of(job), 0, job->failed};
    replay->predictor->learn(replay->state, progress->handle, &ended);
}

static void start_jobs(Replay *replay, double now)
{
    for (BacklogJob job; backlog_next(replay->backlog, now, &job);) {
        JobRequest request = job_request_of_logged(job_log_at(replay->log, job.id));
        replay->predictor->start(replay->state, replay->progress[job.id].handle, &request);
        replay->starts[job.id] = now;
        double end = now + job.estimate;
        if (replay->predictor->revise) {
            double run =
                replay->predictor->revise(replay->state, replay->progress[job.id].handle, 0);
            end = fmax(end, now + fmin(run, job_log_at(replay->log, job.id)->limit));
        }
        await(replay, job.id, end);
    }
}

static BackfillScore score(const JobLog *log, const double *starts, double processors)
{
    BackfillScore sum = {0};
    double last_end = 0, count = log->jobs->len;
    for (size_t i = 0; i < log->jobs->len; i++) {
        const LoggedJob *job = job_log_at(log, i);
        double wait = starts[i] - job->submit, run = run_of(job);
        sum.slowdown += fmax(1, (wait + run) / fmax(run, SLOWDOWN_FLOOR));
        sum.mean_wait += wait;
        sum.max_wait = fmax(sum.max_wait, wait);
        sum.utilization += run * logged_cpus(job);
        last_end = fmax(last_end, starts[i] + run);
    }
    return (BackfillScore){NULL, sum.slowdown / count, sum.mean_wait / count, sum.max_wait,
                           sum.utilization / processors / (last_end - job_log_at(log, 0)->submit)};
}

BackfillScore backfilling_replay(const JobLog *log, const Predictor *predictor,
                                 const PredictorSetup *setup, double *starts)
{
    size_t count = log->jobs->len;
    g_autofree ReplayedJob *progress = g_new0(ReplayedJob, count);
    Replay replay = {.log = log,
                     .predictor = predictor,
                     .state = predictor->create(setup),
                     .backlog = backlog_new(setup->processors, !predictor->is_request),
                     .progress = progress};
    replay.starts = starts;
    for (size_t next = 0; next < count || replay.agenda.count;) {
        double now = fmin(agenda_next_time(&replay.agenda),
                          next < count ? job_log_at(log, next)->submit : INFINITY);
        for (Due due; agenda_take(&replay.agenda, now, &due);)
            attend(&replay, due);
        for (; next < count && job_log_at(log, next)->submit <= now; next++)
            submit(&replay, next);
        start_jobs(&replay, now);
    }
    agenda_clear(&replay.agenda);
    backlog_destroy(replay.backlog);
    predictor->destroy(replay.state);
    BackfillScore result = score(log, starts, setup->processors);
    result.predictor = predictor->name;
    return result;
}

double backfilling_time_series(const JobLog *log, const double *starts, TimeSeries *busy,
                               TimeSeries *waiting)
{
    double first = job_log_at(log, 0)->submit, last = first + 1;
    for (size_t i = 0; i < log->jobs->len; i++)
        last = fmax(last, starts[i] + run_of(job_log_at(log, i)));
    double step = (last - first) / TIME_SERIES_STEPS;
    g_autofree double *busy_rise = g_new0(double, TIME_SERIES_STEPS + 1),
                      *waiting_rise = g_new0(double, TIME_SERIES_STEPS + 1);
    for (size_t i = 0; i < log->jobs->len; i++) {
        const LoggedJob *job = job_log_at(log, i);
        long start = lround((starts[i] - first) / step);
        waiting_rise[lround((job->submit - first) / step)]++;
        waiting_rise[start]--;
        busy_rise[start] += logged_cpus(job);
        busy_rise[lround((starts[i] + run_of(job) - first) / step)] -= logged_cpus(job);
    }
    for (size_t i = 0; i < TIME_SERIES_STEPS; i++) {
        time_series_add(busy, i, busy->latest + busy_rise[i]);
        time_series_add(waiting, i, waiting->latest + waiting_rise[i]);
    }
    return step;
}
