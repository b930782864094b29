#include "drivers/learn/query.h"

#include <math.h>

#include "drivers/learn/history.h"
#include "io/host/clock.h"
#include "io/store/logged.h"

/* The simple predictors go by every run of a user and name, up to this many. A judgement: they are
 * read in well under a second. */
#define MOST_OF_A_KIND 20000
/* With no submit time, a job is taken to come this long after the last that is known. A judgement:
 * by the clock, every job of an old log would look stale. */
#define USUAL_GAP_SECONDS 60

static void begin(RunTimeResult *result)
{
    *result = (RunTimeResult){.range = {NAN, NAN, NAN},
                              .remaining = NAN,
                              .cps = cps_predict(&(RunSeries){.count = 0}, false, 0, NULL, 0)};
}

void run_time_result_clear(RunTimeResult *result)
{
    g_clear_pointer(&result->log, job_log_destroy);
    g_clear_pointer(&result->basis, g_free);
}

/* The job is the one behind the next of the duration's times. */
static void add_weighted(RunTimeResult *result, const LoggedJob *job, const Duration *duration)
{
    size_t place = result->count++;
    EarlierJob added = {*job, logged_end(job), duration->times[place],
                        duration_weight(duration, place)};
    for (; place && result->jobs[place - 1].weight < added.weight; place--)
        result->jobs[place] = result->jobs[place - 1];
    result->jobs[place] = added;
}

static void set_times(RunTimeResult *result, const Learner *learner, const Duration *duration,
                      double elapsed)
{
    result->range = learner_range(learner, duration);
    if (elapsed <= 0)
        return;
    result->remaining = duration_left(duration, elapsed, 0.5);
    result->range =
        (Range){elapsed + result->remaining, elapsed + duration_left(duration, elapsed, 0.05),
                elapsed + duration_left(duration, elapsed, 0.95)};
}

bool query_command(const Home *home, const Signature *signature, const RunTimeQuery *query,
                   RunTimeResult *result, GError **error)
{
    begin(result);
    g_autoptr(Store) store = stores_open(home, STORE_QUEUE, STORE_READER, STORES_PATIENCE, error);
    if (*error)
        return false;
    g_autoptr(History) history = history_new(home, store);
    CommandEvidence evidence;
    Duration duration = history_duration(history, signature, clock_unix(), &evidence);
    set_times(result, history_learner(history), &duration, query->elapsed);
    /* The local queue ends a job at its limit. */
    double limit = duration.is_known ? query->job.limit : NAN;
    result->range = (Range){fmin(result->range.seconds, limit), fmin(result->range.low, limit),
                            fmin(result->range.high, limit)};
    if (result->remaining > limit - query->elapsed)
        result->remaining = fmax(limit - query->elapsed, 0);
    result->log = job_log_new();
    for (size_t i = 0; i < duration.like_jobs; i++) {
        const Timing *run = evidence.runs[evidence.candidates.places[i]];
        LoggedJob job = {.name = g_string_chunk_insert(result->log->text, run->signature.program),
                         .submit = run->ended - run->seconds,
                         .run = run->seconds,
                         .limit = NAN,
                         .cpus = NAN,
                         .failed = run->is_cut};
        add_weighted(result, &job, &duration);
    }
    result->basis = duration.is_known
                        ? signature_describe_runs(evidence.match_level, duration.like_jobs)
                        : g_strdup("nothing: no like command has run");
    return !store || store_check(store, error);
}

/* NULL if it has none of that name. */
static const LoggedJob *latest_named(const JobLog *log, const char *name)
{
    for (guint i = log->jobs->len; i-- > 0;)
        if (g_str_equal(job_log_at(log, i)->name, name))
            return job_log_at(log, i);
    return NULL;
}

/* The jobs of a user, or anyone's of the query's name if that is NULL. */
static const JobLog *read_jobs(JobStore *jobs, const RunTimeQuery *query, const char *user,
                               int64_t *key, RunTimeResult *result)
{
    const char *name = query->job.name;
    if (query->predictor == &predictor_brim || query->predictor == &predictor_last2 ||
        !jobs->store || (!user && !*name))
        return job_store_load(jobs, user, name, key);
    job_log_destroy(result->log);
    return result->log = store_logged_like(jobs->store, user, name, MOST_OF_A_KIND);
}

/* The named user's jobs, or else anyone's of that name. With no user named, it tries the caller's,
 * and then those of logs that name no users. */
static const JobLog *find_jobs(JobStore *jobs, const RunTimeQuery *query, int64_t *key,
                               RunTimeResult *result)
{
    const LoggedJob *job = &query->job;
    const char *const users[] = {job->user ? job->user : g_get_user_name(), job->user ? NULL : ""};
    for (size_t i = 0; i < G_N_ELEMENTS(users) && users[i]; i++) {
        const JobLog *log = read_jobs(jobs, query, users[i], key, result);
        /* A caller who has not run a job of this name asks about someone else's. */
        if (!log->jobs->len ||
            (!job->user && *job->name && *users[i] && !latest_named(log, job->name)))
            continue;
        result->basis = *users[i] ? g_strdup_printf("earlier jobs of user %s", users[i])
                                  : g_strdup("earlier jobs");
        return log;
    }
    const JobLog *log = read_jobs(jobs, query, NULL, key, result);
    result->basis = log->jobs->len ? g_strdup_printf("other users' jobs named %s", job->name)
                    : isnan(job->limit)
                        ? g_strdup("nothing: no like job has been imported")
                        : g_strdup("its limit alone: no like job has been imported");
    return log;
}

/* What the query leaves out is taken from the latest job of that name, or else the latest of all.
 */
static LoggedJob completed(LoggedJob job, const JobLog *log, double last_submission)
{
    const LoggedJob *last = log->jobs->len ? job_log_at(log, log->jobs->len - 1) : NULL;
    if (isnan(job.submit))
        job.submit = fmax(last_submission, last ? logged_end(last) : 0) + USUAL_GAP_SECONDS;
    job.user = "";
    if (!last)
        return job;
    const LoggedJob *model = latest_named(log, job.name);
    model = model ? model : last;
    job.name = *job.name ? job.name : model->name;
    job.queue = *job.queue ? job.queue : model->queue;
    job.cpus = isnan(job.cpus) ? model->cpus : job.cpus;
    job.limit = isnan(job.limit) ? model->limit : job.limit;
    job.memory_request = isnan(job.memory_request) ? model->memory_request : job.memory_request;
    return job;
}

static bool predict_by_cps(Store *store, const JobLog *log, const RunTimeQuery *query,
                           RunTimeResult *result, GError **error)
{
    QueueingNode nodes[QUERY_MOST_REPLICAS];
    size_t count = query->replicas ? g_strv_length((char **)query->replicas) : 1;
    for (size_t i = 0; i < count; i++) {
        QueueTraffic traffic;
        const char *name = query->replicas ? query->replicas[i] : "";
        if (!store_traffic(store, name, &traffic))
            return error_set(error, ERROR_USAGE, "no imported job ran in a queue '%s'", name);
        nodes[i] = node_history_rates(&traffic.history, traffic.processors);
    }
    RunSeries series = {0};
    for (guint i = 0; i < log->jobs->len; i++)
        run_series_add(&series, job_log_at(log, i)->run);
    result->cps = cps_predict(&series, query->job.is_local, query->strategies, nodes, count);
    if (result->cps.best < STRATEGIES) {
        double seconds = result->cps.of[result->cps.best].seconds;
        result->range = (Range){seconds, seconds, seconds};
    }
    return true;
}

static void predict_by_baseline(const JobLog *log, const RunTimeQuery *query,
                                const JobRequest *request, RunTimeResult *result)
{
    const Predictor *predictor = query->predictor;
    void *state = predictor->create(&(PredictorSetup){.processors = NAN});
    for (guint i = 0; i < log->jobs->len; i++) {
        FinishedJob ended = finished_job_of_logged(job_log_at(log, i));
        ended.request.user = request->user;
        predictor->learn(state, NULL, &ended);
    }
    result->range = predictor->predict(state, request).range;
    predictor->destroy(state);
}

bool query_job(JobStore *jobs, const RunTimeQuery *query, RunTimeResult *result, GError **error)
{
    begin(result);
    if (!job_store_refresh(jobs, error))
        return false;
    int64_t key = 0;
    const JobLog *log = find_jobs(jobs, query, &key, result);
    LoggedJob job = completed(query->job, log, jobs->last_submission);
    JobRequest request = job_request_of_logged(&job);
    request.user = key;
    if (!log->jobs->len && isnan(job.limit))
        return job_store_check(jobs, error);
    if (query->predictor == &predictor_brim) {
        Candidates candidates;
        Duration duration = job_history_predict(jobs->history, &request, &candidates);
        set_times(result, &jobs->history->learner, &duration, query->elapsed);
        for (size_t i = 0; i < candidates.jobs; i++)
            add_weighted(result, job_log_at(log, candidates.places[i]), &duration);
        return job_store_check(jobs, error);
    }
    if (query->predictor != &predictor_cps)
        predict_by_baseline(log, query, &request, result);
    else if (log->jobs->len && !predict_by_cps(jobs->store, log, query, result, error))
        return false;
    for (; result->count < MIN(log->jobs->len, STRATEGY_LAYERS); result->count++) {
        const LoggedJob *earlier = job_log_at(log, log->jobs->len - 1 - result->count);
        result->jobs[result->count] = (EarlierJob){*earlier, logged_end(earlier), NAN, NAN};
    }
    return job_store_check(jobs, error);
}
