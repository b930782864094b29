#include "drivers/learn/inquiry.h"

#include <math.h>

#include "drivers/learn/history.h"
#include "io/host/clock.h"
#include "io/store/logged.h"

/* The simple predictors go by every run of a kind, up to this many. */
#define MOST_OF_A_KIND 20000

static void witness_clear(void *data)
{
    Witness *witness = data;
    g_free(witness->job);
    g_free(witness->user);
    g_free(witness->name);
}

static Answer blank_answer(void)
{
    Answer answer = {.range = {NAN, NAN, NAN},
                     .remaining = NAN,
                     .witnesses = g_array_new(false, false, sizeof(Witness)),
                     .cps = cps_predict(&(RunSeries){.count = 0}, false, 0, NULL, 0)};
    g_array_set_clear_func(answer.witnesses, witness_clear);
    return answer;
}

void answer_clear(Answer *answer)
{
    g_clear_pointer(&answer->witnesses, g_array_unref);
    g_clear_pointer(&answer->basis, g_free);
}

static Witness witness_of(const LoggedJob *job)
{
    return (Witness){g_strdup(job->id),
                     g_strdup(job->user),
                     g_strdup(job->name),
                     logged_end(job),
                     job->run,
                     job->limit,
                     job->cpus,
                     job->failed,
                     NAN,
                     NAN};
}

static void add_weighed(Answer *answer, Witness witness, const Duration *duration, size_t place)
{
    witness.suggests = duration->times[place];
    witness.weight = 0;
    for (size_t k = 0; k < DURATION_KERNELS; k++)
        witness.weight += duration->weights[k][place];
    guint rank = 0;
    while (rank < answer->witnesses->len &&
           g_array_index(answer->witnesses, Witness, rank).weight >= witness.weight)
        rank++;
    g_array_insert_val(answer->witnesses, rank, witness);
}

static void set_times(Answer *answer, const Learner *learner, const Duration *duration,
                      double elapsed)
{
    if (!duration->is_known)
        return;
    answer->range = learner_range(learner, duration);
    if (elapsed <= 0)
        return;
    answer->remaining = duration_left(duration, elapsed, 0.5);
    answer->range =
        (Range){elapsed + answer->remaining, elapsed + duration_left(duration, elapsed, 0.05),
                elapsed + duration_left(duration, elapsed, 0.95)};
}

bool inquiry_of_command(const Home *home, const Signature *signature, const Inquiry *inquiry,
                        Answer *answer, GError **error)
{
    *answer = blank_answer();
    g_autoptr(Store) store = stores_open(home, STORE_QUEUE, STORE_READER, STORES_PATIENCE, error);
    if (*error)
        return false;
    g_autoptr(History) history = history_new(home, store);
    Grounds grounds;
    Duration duration = history_duration(history, signature, clock_unix(), &grounds);
    set_times(answer, history_learner(history), &duration, inquiry->elapsed);
    /* The local queue ends a job at its limit. */
    double limit = duration.is_known ? inquiry->job.limit : NAN;
    answer->range = (Range){fmin(answer->range.seconds, limit), fmin(answer->range.low, limit),
                            fmin(answer->range.high, limit)};
    if (answer->remaining > limit - inquiry->elapsed)
        answer->remaining = fmax(limit - inquiry->elapsed, 0);
    for (size_t i = 0; i < grounds.chosen.count; i++) {
        const Timing *run =
            grounds.gathered.sources[grounds.chosen.at[i] - grounds.gathered.finished_jobs];
        add_weighed(answer,
                    (Witness){NULL, NULL, g_strdup(run->signature.program), run->ended,
                              run->seconds, NAN, NAN, run->is_cut, NAN, NAN},
                    &duration, i);
    }
    answer->basis = duration.is_known
                        ? signature_describe_runs(grounds.gathered.match_level, duration.like_jobs)
                        : g_strdup("nothing: no like command has run");
    return !store || store_check(store, error);
}

/* The named user's jobs, or else anyone's of that name. */
static const Cases *find_jobs(Casebook *book, const LoggedJob *job, bool of_kind, char **basis)
{
    const char *const users[] = {job->user ? job->user : g_get_user_name(), job->user ? NULL : ""};
    int64_t most = of_kind ? MOST_OF_A_KIND : EVIDENCE_DEPTH;
    for (size_t i = 0; i < G_N_ELEMENTS(users) && users[i]; i++) {
        /* With no user named, only one who has run a job of this name can be meant. */
        if (!job->user && *job->name && *users[i] &&
            !casebook_like(book, users[i], job->name, 1)->finished_jobs->len)
            continue;
        const Cases *cases = casebook_like(book, users[i], of_kind ? job->name : NULL, most);
        if (cases->finished_jobs->len) {
            *basis = *users[i] ? g_strdup_printf("earlier jobs of user %s", users[i])
                               : g_strdup("earlier jobs");
            return cases;
        }
    }
    const Cases *cases = casebook_like(book, NULL, *job->name ? job->name : NULL, most);
    *basis = cases->finished_jobs->len ? g_strdup_printf("other users' jobs named %s", job->name)
             : isnan(job->limit)       ? g_strdup("nothing: no like job has been imported")
                                       : g_strdup("its limit alone: no like job has been imported");
    return cases;
}

static void ask_learner(const Casebook *book, const Cases *cases, const LoggedJob *job,
                        double elapsed, Answer *answer)
{
    const FinishedJob *ended = (const FinishedJob *)cases->finished_jobs->data;
    size_t count = cases->finished_jobs->len;
    JobRequest ask = job_request_of_logged(job);
    /* As if it came just after the last job that was imported. */
    ask.submit = fmax(casebook_last_submission(book), count ? ended[count - 1].ended : 0) + 60;
    Evidence evidence = evidence_of_user(ended, count);
    Candidates lesson;
    Chosen chosen;
    Duration duration = learner_predict(casebook_learner(book), &ask, &evidence, &lesson, &chosen);
    set_times(answer, casebook_learner(book), &duration, elapsed);
    for (size_t i = 0; i < chosen.count; i++)
        add_weighed(answer, witness_of(job_log_at(cases->log, (size_t)(chosen.at[i] - ended))),
                    &duration, i);
}

/* What was left unsaid is taken from the latest job of that name, or else the latest of all. */
static LoggedJob completed(LoggedJob job, const JobLog *log)
{
    if (!log->jobs->len) {
        job.user = "";
        return job;
    }
    guint count = log->jobs->len;
    while (count && !g_str_equal(job_log_at(log, count - 1)->name, job.name))
        count--;
    const LoggedJob *model = job_log_at(log, (count ? count : log->jobs->len) - 1);
    job.user = model->user;
    job.name = *job.name ? job.name : model->name;
    job.queue = *job.queue ? job.queue : model->queue;
    job.cpus = isnan(job.cpus) ? model->cpus : job.cpus;
    job.limit = isnan(job.limit) ? model->limit : job.limit;
    job.memory_request = model->memory_request;
    return job;
}

static bool ask_cps(Store *store, const JobLog *log, const Inquiry *inquiry, Answer *answer,
                    GError **error)
{
    QueueingNode nodes[INQUIRY_MOST_REPLICAS];
    size_t count = inquiry->replicas ? g_strv_length((char **)inquiry->replicas) : 1;
    for (size_t i = 0; i < count; i++) {
        QueueTraffic traffic;
        const char *name = inquiry->replicas ? inquiry->replicas[i] : "";
        if (!store_traffic(store, name, &traffic))
            return error_set(error, ERROR_USAGE, "no imported job ran in a queue '%s'", name);
        nodes[i] = node_history_rates(&traffic.history, traffic.processors);
    }
    RunSeries series = {0};
    for (guint i = 0; i < log->jobs->len; i++)
        run_series_add(&series, job_log_at(log, i)->run);
    answer->cps = cps_predict(&series, inquiry->job.is_local, inquiry->strategies, nodes, count);
    if (answer->cps.best < STRATEGIES) {
        double seconds = answer->cps.of[answer->cps.best].seconds;
        answer->range = (Range){seconds, seconds, seconds};
    }
    return true;
}

static void ask_baseline(const JobLog *log, const Inquiry *inquiry, const LoggedJob *job,
                         Answer *answer)
{
    const Predictor *predictor = inquiry->predictor;
    void *state = predictor->create(&(PredictorSetup){.processors = NAN});
    JobRequest ask = job_request_of_logged(job);
    for (guint i = 0; i < log->jobs->len; i++) {
        FinishedJob ended = finished_job_of_logged(job_log_at(log, i));
        ended.ask.user = ask.user;
        predictor->learn(state, NULL, &ended);
    }
    answer->range = predictor->predict(state, &ask).range;
    predictor->destroy(state);
}

bool inquiry_of_job(const Home *home, const Inquiry *inquiry, Answer *answer, GError **error)
{
    g_autoptr(Casebook) book = casebook_new(home);
    return inquiry_in_book(book, inquiry, answer, error);
}

bool inquiry_in_book(Casebook *book, const Inquiry *inquiry, Answer *answer, GError **error)
{
    *answer = blank_answer();
    if (!casebook_refresh(book, error))
        return false;
    const Predictor *predictor = inquiry->predictor;
    bool of_kind = predictor != &predictor_brim && predictor != &predictor_last2;
    const Cases *cases = find_jobs(book, &inquiry->job, of_kind, &answer->basis);
    const JobLog *log = cases->log;
    LoggedJob job = completed(inquiry->job, log);
    if (!log->jobs->len && isnan(job.limit))
        return casebook_check(book, error);
    if (predictor == &predictor_brim)
        ask_learner(book, cases, &job, inquiry->elapsed, answer);
    else if (predictor != &predictor_cps)
        ask_baseline(log, inquiry, &job, answer);
    else if (log->jobs->len && !ask_cps(casebook_store(book), log, inquiry, answer, error))
        return false;
    for (guint back = 0;
         predictor != &predictor_brim && back < MIN(log->jobs->len, STRATEGY_LAYERS); back++) {
        Witness witness = witness_of(job_log_at(log, log->jobs->len - 1 - back));
        g_array_append_val(answer->witnesses, witness);
    }
    return casebook_check(book, error);
}
