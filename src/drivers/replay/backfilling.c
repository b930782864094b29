#include "drivers/replay/backfilling.h"

#include <math.h>

#include "base/agenda.h"
#include "base/order.h"
#include "core/runtime/head_start.h"
#include "core/runtime/namesakes.h"
#include "core/runtime/time_min.h"
#include "core/sched/backlog.h"
#include "core/sched/starts.h"

/* Seconds. Shorter runs count as this long in the slowdown, as in Gaussier et al. (SC 2015). */
#define SLOWDOWN_FLOOR 10.0
/* A chart shows the highest of so many even steps in each of its bins. */
#define TIME_SERIES_STEPS (64 * (size_t)TIME_SERIES_BINS)
/* The control for TimeMin plans by this share of the limit, since the whole would change nothing.
 */
#define CONTROL_SHARE 0.5
/* Waits are forecast for about this many of a log's jobs, if they wait. A judgement: it takes a few
 * seconds, and measures a share to about a point. */
#define FORECAST_JOBS 5000

const char *const advice_names[ADVICES] = {"none", "head-start", "time-min", "both",
                                           "shortest-first"};

typedef struct {
    BacklogJob job;
    GList link; /* among the jobs that wait, run or have overrun */
    int64_t user;
    Prediction prediction;
    double counted; /* the run time that its head start went by; NAN for none */
    double expected_end;
    unsigned revisions;
    bool has_overrun;
} ReplayedJob;

typedef struct {
    const JobLog *log;
    const BackfillSetup *setup;
    void *state; /* the predictor's */
    Backlog *backlog;
    Overruns *overruns;
    GHashTable *namesakes;
    Agenda agenda; /* each running job, when it next ends, outlives its estimate or overruns */
    GQueue waiting;
    GQueue running;
    GQueue overrunning;
    ReplayedJob *jobs;
    double *starts;
    double longest_wait;
    size_t first_young; /* the jobs before it are overdue, or have started */
} Replay;

static double run_of(const LoggedJob *job)
{
    return fmin(job->run, job->limit);
}

static double limit_of(const LoggedJob *job)
{
    return isnan(job->limit) ? STARTS_NO_LIMIT : job->limit;
}

static bool gives(const Replay *replay, Advice advice)
{
    return replay->setup->advice == advice || replay->setup->advice == ADVICE_BOTH;
}

/* Slurm names every job. Where a log does not, a user's jobs are told apart by their requests. */
static LoggedJob with_name(const LoggedJob *job)
{
    LoggedJob named = *job;
    named.name = *job->name ? job->name : "job";
    named.cpus = logged_cpus(job);
    named.run = run_of(job);
    return named;
}

static double estimate_of(const Replay *replay, const LoggedJob *job, const Prediction *prediction)
{
    double seconds = prediction->range.seconds;
    if (replay->setup->advice == ADVICE_SHORTEST_FIRST)
        return fmin(seconds, job->limit);
    if (!gives(replay, ADVICE_TIME_MIN))
        return limit_of(job);
    if (prediction->duration) {
        LoggedJob named = with_name(job);
        Namesakes like = namesakes_of(replay->namesakes, &named);
        seconds = namesakes_safe_seconds(&like, prediction->duration, 0);
    } else if (replay->setup->predictor->is_request) {
        seconds *= CONTROL_SHARE;
    }
    double time_min = time_min_seconds(seconds, job->limit);
    return time_min > 0 ? time_min : limit_of(job);
}

static void observe(Replay *replay, const ReplayedJob *own, double now)
{
    overruns_observe(replay->overruns, own->user, own->counted, now - replay->starts[own->job.id],
                     now);
}

static void give_head_start(Replay *replay, ReplayedJob *own, const LoggedJob *job)
{
    const BackfillSetup *setup = replay->setup;
    const Prediction *prediction = &own->prediction;
    own->counted = prediction->duration ? head_start_run_time(prediction->duration, job->limit)
                                        : fmin(prediction->range.seconds, job->limit);
    for (GList *link = replay->overrunning.head; link; link = link->next)
        if (((const ReplayedJob *)link->data)->user == own->user)
            observe(replay, link->data, job->submit);
    if (!overruns_forfeit(replay->overruns, own->user, job->submit))
        own->job.rank -= head_start_seconds(own->counted, own->job.cpus / setup->machine.processors,
                                            setup->most_head_start);
}

static void submit(Replay *replay, size_t id)
{
    const LoggedJob *job = job_log_at(replay->log, id);
    const Predictor *predictor = replay->setup->predictor;
    JobRequest request = job_request_of_logged(job);
    Prediction prediction = predictor->predict(replay->state, &request);
    if (predictor->is_oracle)
        prediction.range.seconds = job->run;
    ReplayedJob *own = &replay->jobs[id];
    *own = (ReplayedJob){
        .job = {.id = id, job->submit, logged_cpus(job), estimate_of(replay, job, &prediction)},
        {.data = own},
        request.user,
        prediction,
        NAN};
    if (gives(replay, ADVICE_HEAD_START))
        give_head_start(replay, own, job);
    backlog_submit(replay->backlog, &own->job);
    g_queue_push_tail_link(&replay->waiting, &own->link);
}

static void take_head_starts(Replay *replay, int64_t user)
{
    for (GList *link = replay->waiting.head; link; link = link->next) {
        ReplayedJob *own = link->data;
        double submit = job_log_at(replay->log, own->job.id)->submit;
        if (own->user != user || own->job.id < replay->first_young || own->job.rank == submit)
            continue;
        backlog_withdraw(replay->backlog, &own->job);
        own->job.rank = submit;
        backlog_submit(replay->backlog, &own->job);
    }
}

static void raise_overdue(Replay *replay, double now)
{
    double bound = replay->setup->most_head_start;
    const ReplayedJob *oldest = g_queue_peek_head(&replay->waiting);
    if (!oldest)
        return;
    replay->longest_wait =
        fmax(replay->longest_wait, now - job_log_at(replay->log, oldest->job.id)->submit);
    double latest = now - head_start_overdue_after(replay->longest_wait, bound);
    for (; replay->first_young < replay->log->jobs->len; replay->first_young++) {
        BacklogJob *job = &replay->jobs[replay->first_young].job;
        double submit = job_log_at(replay->log, replay->first_young)->submit;
        if (submit > latest)
            break;
        if (!job->in_order)
            continue;
        backlog_withdraw(replay->backlog, job);
        job->rank = submit - head_start_when_overdue(submit - job->rank, bound);
        backlog_submit(replay->backlog, job);
    }
}

/* Rounded up, so that the job has then run at least that long whatever the rounding. */
static double overrun_time(const Replay *replay, const ReplayedJob *own)
{
    return own->has_overrun ? INFINITY
                            : replay->starts[own->job.id] + floor(overrun_after(own->counted)) + 1;
}

static void await(Replay *replay, ReplayedJob *own)
{
    size_t id = own->job.id;
    double end = replay->starts[id] + run_of(job_log_at(replay->log, id));
    backlog_hold(replay->backlog, &own->job, own->expected_end);
    agenda_add(&replay->agenda, fmin(fmin(end, own->expected_end), overrun_time(replay, own)), id);
}

/* For a job that has outlived its estimate. The published order takes the rising steps of Tsafrir,
 * Etsion and Feitelson (2007). Slurm expects half of the time to the limit, from 25.05.4 on. */
static double revised_run(const Replay *replay, ReplayedJob *own, double elapsed, double limit)
{
    static const double minutes[] = {1, 5, 15, 30, 60, 120, 300, 600, 1200, 3000, 6000};
    if (replay->setup->advice != ADVICE_SHORTEST_FIRST)
        return elapsed + fmax(fabs(limit - elapsed) / 2, 60);
    size_t step = own->revisions++;
    return step < G_N_ELEMENTS(minutes) ? elapsed + 60 * minutes[step] : 2 * elapsed;
}

static void attend(Replay *replay, Due due)
{
    const LoggedJob *job = job_log_at(replay->log, due.id);
    ReplayedJob *own = &replay->jobs[due.id];
    double start = replay->starts[due.id];
    backlog_release(replay->backlog, &own->job, own->expected_end);
    observe(replay, own, due.time);
    if (due.time >= overrun_time(replay, own)) {
        own->has_overrun = true;
        g_queue_unlink(&replay->running, &own->link);
        g_queue_push_tail_link(&replay->overrunning, &own->link);
        take_head_starts(replay, own->user);
    }
    if (due.time < start + run_of(job)) {
        if (due.time >= own->expected_end)
            own->expected_end =
                start + fmin(revised_run(replay, own, due.time - start, limit_of(job)), job->limit);
        await(replay, own);
        return;
    }
    g_queue_unlink(own->has_overrun ? &replay->overrunning : &replay->running, &own->link);
    if (gives(replay, ADVICE_TIME_MIN)) {
        LoggedJob named = with_name(job);
        namesakes_add(replay->namesakes, &named);
    }
    FinishedJob ended = {job_request_of_logged(job), due.time, run_of(job), 0, job->failed};
    replay->setup->predictor->learn(replay->state, own->prediction.handle, &ended);
}

static void start_jobs(Replay *replay, double now)
{
    for (const BacklogJob *job; (job = backlog_next(replay->backlog, now));) {
        ReplayedJob *own = &replay->jobs[job->id];
        JobRequest request = job_request_of_logged(job_log_at(replay->log, job->id));
        replay->setup->predictor->start(replay->state, own->prediction.handle, &request);
        g_queue_unlink(&replay->waiting, &own->link);
        g_queue_push_tail_link(&replay->running, &own->link);
        replay->starts[job->id] = now;
        own->expected_end = now + job->estimate;
        await(replay, own);
    }
}

static void add_queued(const Replay *replay, const GQueue *jobs, double now, GArray *queue)
{
    for (const GList *link = jobs->head; link; link = link->next) {
        const ReplayedJob *own = link->data;
        bool waits = jobs == &replay->waiting;
        double start = replay->starts[own->job.id];
        QueuedJob job = {.user = own->user,
                         .rank = own->job.rank,
                         .cpus = own->job.cpus,
                         .limit = job_log_at(replay->log, own->job.id)->limit,
                         .planned = waits ? own->job.estimate : own->expected_end - start,
                         .duration = own->prediction.duration,
                         .elapsed = waits ? NAN : now - start};
        g_array_append_val(queue, job);
    }
}

/* For the jobs from first on, which have just come. */
static void forecast_waits(const Replay *replay, size_t first, double now)
{
    size_t stride = 1 + replay->log->jobs->len / FORECAST_JOBS;
    GArray *forecasts = replay->setup->forecasts;
    g_autoptr(GArray) queue = g_array_new(false, false, sizeof(QueuedJob)),
                      places = g_array_new(false, false, sizeof(guint));
    guint place = replay->waiting.length, before = forecasts->len;
    for (const GList *link = replay->waiting.tail; link; link = link->prev) {
        size_t id = ((const ReplayedJob *)link->data)->job.id;
        place--;
        if (id < first)
            break;
        if (id % stride)
            continue;
        g_array_append_val(places, place);
        g_array_append_vals(forecasts, &(WaitForecast){.job = id}, 1);
    }
    if (!places->len)
        return;
    add_queued(replay, &replay->waiting, now, queue);
    add_queued(replay, &replay->running, now, queue);
    add_queued(replay, &replay->overrunning, now, queue);
    QueuedJob *jobs = (QueuedJob *)queue->data;
    WaitForecast *said = &g_array_index(forecasts, WaitForecast, before);
    for (guint i = 0; i < places->len; i++)
        jobs[g_array_index(places, guint, i)].is_asked = true;
    starts_predict(jobs, queue->len, replay->setup->machine.processors);
    for (guint i = 0; i < places->len; i++)
        said[i].wait = jobs[g_array_index(places, guint, i)].start;
    starts_by_limits(jobs, queue->len, replay->setup->machine.processors);
    for (guint i = 0; i < places->len; i++)
        said[i].by_limits = jobs[g_array_index(places, guint, i)].start.middle;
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
    return (BackfillScore){sum.slowdown / count, sum.mean_wait / count, sum.max_wait,
                           sum.utilization / processors / (last_end - job_log_at(log, 0)->submit)};
}

BackfillScore backfilling_replay(const JobLog *log, const BackfillSetup *setup, double *starts)
{
    size_t count = log->jobs->len;
    g_autofree ReplayedJob *jobs = g_new0(ReplayedJob, count);
    g_autoptr(Overruns) overruns = overruns_new();
    g_autoptr(GHashTable) namesakes =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    g_autoptr(Backlog) backlog =
        backlog_new(setup->machine.processors, setup->advice == ADVICE_SHORTEST_FIRST);
    Replay replay = {log,         setup,    setup->predictor->create(&setup->machine),
                     backlog,     overruns, namesakes,
                     .jobs = jobs};
    replay.starts = starts;
    for (size_t next = 0; next < count || replay.agenda.count;) {
        double now = fmin(agenda_next_time(&replay.agenda),
                          next < count ? job_log_at(log, next)->submit : INFINITY);
        for (Due due; agenda_take(&replay.agenda, now, &due);)
            attend(&replay, due);
        size_t first = next;
        for (; next < count && job_log_at(log, next)->submit <= now; next++)
            submit(&replay, next);
        if (gives(&replay, ADVICE_HEAD_START))
            raise_overdue(&replay, now);
        start_jobs(&replay, now);
        if (setup->forecasts && next > first)
            forecast_waits(&replay, first, now);
    }
    agenda_clear(&replay.agenda);
    setup->predictor->destroy(replay.state);
    return score(log, starts, setup->machine.processors);
}

static double median_of(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return count ? (values[(count - 1) / 2] + values[count / 2]) / 2 : NAN;
}

ForecastScore backfilling_score_forecasts(const JobLog *log, const double *starts,
                                          const GArray *forecasts)
{
    size_t count = forecasts->len;
    g_autofree double *errors = g_new(double, 3 * count + 1);
    double *by_limits = errors + count, *widths = by_limits + count, below = 0, above = 0;
    for (size_t i = 0; i < count; i++) {
        const WaitForecast *said = &g_array_index(forecasts, WaitForecast, i);
        double wait = starts[said->job] - job_log_at(log, said->job)->submit;
        errors[i] = fabs(said->wait.middle - wait);
        by_limits[i] = fabs(said->by_limits - wait);
        widths[i] = said->wait.high - said->wait.low;
        below += wait < said->wait.low;
        above += wait > said->wait.high;
    }
    double jobs = (double)count;
    return (ForecastScore){median_of(errors, count),
                           median_of(by_limits, count),
                           median_of(widths, count),
                           1 - (below + above) / jobs,
                           below / jobs,
                           above / jobs};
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
