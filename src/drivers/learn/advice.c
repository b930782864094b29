#include "drivers/learn/advice.h"

#include <math.h>

#include "base/hash.h"
#include "base/order.h"
#include "core/cpu/cpu_request.h"
#include "core/memory/history.h"
#include "core/risk/risk_controller.h"
#include "core/runtime/job_history.h"
#include "core/runtime/limit.h"
#include "drivers/learn/timeline.h"

/* Only this many of a log's latest jobs train the run-time model and calibrate the risks. All are
 * evidence. A judgement: the model has settled by then, and they take about a second. */
#define MOST_TRAINED 30000
/* Time and CPUs go by this many of a kind's latest jobs, and by no fewer than the next. Both are
 * judgements: jobs change, and two may agree by chance. */
#define RECENT 64
#define LEAST_JOBS 3
/* A job that timed out is taken to need this many times as long, as retries do. */
#define AFTER_TIME_OUT 2.0

typedef struct {
    float run;
    float cpus;
    float cores; /* in use on average; NAN if unknown */
    bool is_timed_out;
    bool is_complete;
} RecentJob;

typedef struct {
    int64_t key;
    size_t open;              /* jobs that wait or run */
    MemoryOverruns *overruns; /* of its user */
    MemoryHistory memory;
    GArray *recent; /* RecentJob, oldest first */
} Kind;

typedef struct {
    int64_t key;
    MemoryOverruns overruns;
} User;

struct Recommender {
    double risk;
    double now; /* the latest end */
    GHashTable *kinds;
    GHashTable *users;
    JobHistory *run_times;
    double cost; /* the byte-seconds that ended jobs requested */
    double costed_jobs;
    RiskController memory_risk;
    RiskController limit_risk;
};

static bool is_all_digits(const char *name)
{
    return !name[strspn(name, G_CSET_DIGITS)];
}

static int64_t kind_key(const LoggedJob *job, bool is_of_workflow)
{
    JobRequest request = job_request_of_logged(job);
    uint64_t name = (uint64_t)request.key[is_of_workflow ? MATCH_EXACT : MATCH_SHAPE];
    return hash_key(hash_number((uint64_t)request.user, name));
}

int64_t advice_kind_key(const LoggedJob *job)
{
    return kind_key(job, job->workflow != WORKFLOW_NONE);
}

char *advice_kind_name(const LoggedJob *job)
{
    if (job->workflow != WORKFLOW_NONE || is_all_digits(job->name))
        return g_strdup(job->name);
    GString *name = g_string_new("");
    for (const char *at = job->name; *at; at++)
        if (!g_ascii_isdigit(*at) || !g_ascii_isdigit(at[1]))
            g_string_append_c(name, g_ascii_isdigit(*at) ? '#' : *at);
    return g_string_free(name, false);
}

char *advice_describe_basis(const Advised *advised)
{
    GString *text = g_string_new(advised->basis == BASIS_NONE ? "too little history: " : "");
    g_string_append_printf(text, "%zu like job%s", advised->jobs, advised->jobs == 1 ? "" : "s");
    if (advised->killed)
        g_string_append_printf(text, ", of which %zu ran out", advised->killed);
    if (advised->uses_input)
        g_string_append(text, ", scaled to the input's size");
    if (advised->basis == BASIS_USER)
        g_string_append(text, ", and other jobs of this user that passed their requests");
    return g_string_free(text, false);
}

static void kind_destroy(void *data)
{
    Kind *kind = data;
    memory_history_clear(&kind->memory);
    g_array_unref(kind->recent);
    g_free(kind);
}

static Kind *kind_of(Recommender *recommender, const LoggedJob *job)
{
    int64_t key = advice_kind_key(job);
    Kind *kind = g_hash_table_lookup(recommender->kinds, &key);
    if (kind)
        return kind;
    int64_t user_key = hash_text(job->user);
    User *user = g_hash_table_lookup(recommender->users, &user_key);
    if (!user) {
        user = g_memdup2(&(User){.key = user_key}, sizeof *user);
        g_hash_table_add(recommender->users, user);
    }
    kind = g_new(Kind, 1);
    *kind = (Kind){key, 0, &user->overruns, .recent = g_array_new(false, false, sizeof(RecentJob))};
    g_hash_table_add(recommender->kinds, kind);
    return kind;
}

static Advised advise_memory(const Recommender *recommender, const Kind *kind, const LoggedJob *job,
                             size_t burst)
{
    double risk = risk_controller_risk(&recommender->memory_risk, recommender->risk);
    MemorySize size = memory_history_size(
        &(MemoryQuery){job, &kind->memory, kind->overruns,
                       recommender->cost / recommender->costed_jobs, burst, risk});
    AdviceBasis basis = isnan(size.bytes)     ? BASIS_NONE
                        : size.is_by_overruns ? BASIS_USER
                                              : BASIS_KIND;
    return (Advised){basis == BASIS_NONE ? job->memory_request : size.bytes,
                     basis,
                     size.jobs,
                     size.killed,
                     size.typical,
                     size.highest,
                     size.uses_input};
}

static const RecentJob *recent_jobs(const Kind *kind, size_t *count)
{
    *count = kind->recent ? MIN(kind->recent->len, RECENT) : 0;
    return *count ? &g_array_index(kind->recent, RecentJob, kind->recent->len - *count) : NULL;
}

/* Sorts the values. */
static void summarize(Advised *advised, double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    advised->jobs = count;
    advised->typical = count ? values[count / 2] : NAN;
    advised->highest = count ? values[count - 1] : NAN;
}

static Advised advise_limit(const Recommender *recommender, const Kind *kind, const LoggedJob *job,
                            size_t burst)
{
    Advised limit = {.value = job->limit};
    size_t count, complete = 0;
    const RecentJob *recent = recent_jobs(kind, &count);
    double runs[RECENT];
    for (size_t i = 0; i < count; i++) {
        runs[i] = recent[i].run;
        complete += recent[i].is_complete;
        limit.killed += recent[i].is_timed_out;
    }
    summarize(&limit, runs, count);
    /* However rare time-outs have been, the latest one is not to be repeated. */
    if (count && recent[count - 1].is_timed_out) {
        limit.basis = BASIS_KIND;
        double cut = recent[count - 1].run, raised = limit_round(AFTER_TIME_OUT * cut);
        limit.value = job->limit > cut ? job->limit : raised;
        return limit;
    }
    if (complete < LEAST_JOBS)
        return limit;
    JobRequest request = job_request_of_logged(job);
    request.submit = fmax(job->submit, recommender->now);
    Duration duration = job_history_predict(recommender->run_times, &request, NULL);
    double risk = risk_controller_risk(&recommender->limit_risk, recommender->risk);
    limit.basis = BASIS_KIND;
    limit.value = fmin(job->limit, limit_round(limit_at_risk(&duration, burst, risk)));
    return limit;
}

/* A job with fewer CPUs could not show that it would use more. */
static Advised advise_cpus(const Kind *kind, const LoggedJob *job)
{
    double asked = logged_cpus_asked(job), cores[RECENT];
    Advised cpus = {.value = asked};
    size_t count, known = 0;
    const RecentJob *recent = recent_jobs(kind, &count);
    for (size_t i = 0; i < count; i++)
        if (recent[i].is_complete && recent[i].cores >= 0 && !(recent[i].cpus < asked))
            cores[known++] = recent[i].cores;
    summarize(&cpus, cores, known);
    if (known >= LEAST_JOBS) {
        cpus.basis = BASIS_KIND;
        cpus.value = fmin(ceil(asked), cpu_request_for(cpus.highest));
    }
    return cpus;
}

Advice recommender_advise(const Recommender *recommender, const LoggedJob *job, size_t count)
{
    /* The job may not say that its name is that of a workflow's process. */
    int64_t exact = kind_key(job, true), key = advice_kind_key(job),
            user_key = hash_text(job->user);
    const Kind *kind = g_hash_table_lookup(recommender->kinds, &exact);
    kind = kind ? kind : g_hash_table_lookup(recommender->kinds, &key);
    User *user = g_hash_table_lookup(recommender->users, &user_key);
    const Kind unseen = {.overruns = user ? &user->overruns : &(MemoryOverruns){.jobs = 0}};
    kind = kind ? kind : &unseen;
    Advice advice = {advise_memory(recommender, kind, job, MAX(count, 1)),
                     advise_limit(recommender, kind, job, MAX(count, 1)), advise_cpus(kind, job)};
    double asked = logged_cpus_asked(job);
    if (!(advice.cpus.value < asked))
        return advice;
    double slowdown = cpu_request_slowdown(advice.cpus.highest, asked, advice.cpus.value);
    double allowed = fmax(job->limit, advice.limit.value);
    if (advice.limit.highest * slowdown > allowed)
        advice.cpus.value = asked;
    else if (advice.limit.basis != BASIS_NONE)
        advice.limit.value = fmin(limit_round(advice.limit.value * slowdown),
                                  isnan(job->limit) ? INFINITY : allowed);
    return advice;
}

/* What a job was told at its submission. NAN where it was not advised. */
typedef struct {
    Kind *kind;
    size_t burst;
    double memory;
    double limit;
} Told;

typedef struct {
    Recommender *recommender;
    const JobLog *log;
    Told *told;
    size_t untrained; /* how many more submissions are only evidence */
    bool does_memory;
    bool does_limits;
    double *memory;
    double *limits;
    bool *is_trained;
} Replay;

static void submit(void *data, size_t place)
{
    Replay *replay = data;
    const LoggedJob *job = job_log_at(replay->log, place);
    Told *told = &replay->told[place];
    Kind *kind = kind_of(replay->recommender, job);
    *told = (Told){kind, ++kind->open, NAN, NAN};
    if (replay->untrained) {
        replay->untrained--;
        return;
    }
    replay->is_trained[place] = true;
    if (replay->does_memory) {
        Advised memory = advise_memory(replay->recommender, kind, job, told->burst);
        told->memory = memory.basis == BASIS_NONE ? NAN : memory.value;
        if (replay->memory)
            replay->memory[place] = memory.value;
    }
    if (replay->does_limits) {
        Advised limit = advise_limit(replay->recommender, kind, job, told->burst);
        told->limit = limit.basis == BASIS_NONE ? NAN : limit.value;
        if (replay->limits)
            replay->limits[place] = limit.value > job->limit ? job->limit : limit.value;
    }
}

static void add_recent(Kind *kind, const LoggedJob *job)
{
    if (kind->recent->len >= 2 * RECENT)
        g_array_remove_range(kind->recent, 0, RECENT);
    /* Logs often miss the CPU time on a job's other nodes. */
    RecentJob recent = {(float)(job->is_timed_out ? fmax(job->run, job->limit) : job->run),
                        (float)job->cpus, job->nodes > 1 ? NAN : (float)(job->cpu_time / job->run),
                        job->is_timed_out,
                        !job->failed && !job->is_timed_out && !job->is_out_of_memory};
    g_array_append_val(kind->recent, recent);
}

static void end(void *data, size_t place)
{
    Replay *replay = data;
    Recommender *recommender = replay->recommender;
    const LoggedJob *job = job_log_at(replay->log, place);
    const Told *told = &replay->told[place];
    told->kind->open--;
    recommender->now = logged_end(job);
    memory_history_add(&told->kind->memory, job, told->burst);
    memory_overruns_add(told->kind->overruns, job);
    if (job->memory_request > 0) {
        recommender->cost += job->memory_request * job->run;
        recommender->costed_jobs++;
    }
    if (!isnan(told->memory + job->memory))
        risk_controller_observe(&recommender->memory_risk, job->memory > told->memory, 1,
                                recommender->risk, told->burst);
    if (!replay->does_limits)
        return;
    add_recent(told->kind, job);
    if (!isnan(told->limit))
        risk_controller_observe(&recommender->limit_risk, fmin(job->run, job->limit) > told->limit,
                                1, recommender->risk, told->burst);
    FinishedJob finished = finished_job_of_logged(job);
    finished.seconds *= job->is_timed_out ? AFTER_TIME_OUT : 1;
    (replay->is_trained[place] ? job_history_learn : job_history_add)(recommender->run_times,
                                                                      &finished);
}

static Recommender *learn(Replay replay, double risk)
{
    Recommender *recommender = g_new(Recommender, 1);
    *recommender = (Recommender){
        risk, 0, g_hash_table_new_full(g_int64_hash, g_int64_equal, kind_destroy, NULL),
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .run_times = job_history_new()};
    g_autofree Told *told = g_new(Told, replay.log->jobs->len);
    g_autofree bool *is_trained = g_new0(bool, replay.log->jobs->len);
    replay.recommender = recommender;
    replay.told = told;
    replay.is_trained = is_trained;
    timeline_follow(replay.log, &(Follower){submit, end, &replay});
    return recommender;
}

Recommender *recommender_new(const JobLog *log, double risk)
{
    size_t untrained = log->jobs->len - MIN(log->jobs->len, MOST_TRAINED);
    return learn(
        (Replay){.log = log, .untrained = untrained, .does_memory = true, .does_limits = true},
        risk);
}

void recommender_replay(const JobLog *log, double risk, double *memory, double *limits)
{
    recommender_destroy(learn((Replay){.log = log,
                                       .does_memory = memory != NULL,
                                       .does_limits = limits != NULL,
                                       .memory = memory,
                                       .limits = limits},
                              risk));
}

void recommender_destroy(Recommender *recommender)
{
    if (!recommender)
        return;
    g_hash_table_unref(recommender->kinds);
    g_hash_table_unref(recommender->users);
    job_history_destroy(recommender->run_times);
    g_free(recommender);
}
