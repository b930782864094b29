#include "drivers/slurm/eta.h"

#include <math.h>

#include "drivers/slurm/knowledge.h"
#include "drivers/slurm/queue_model.h"
#include "drivers/slurm/setup.h"
#include "io/formats/task_list.h"
#include "io/report/json.h"

/* Only the latest of sacct's jobs train the predictor. A judgement: these take half a second. */
#define MOST_LEARNED 25000
#define SACCT_FORMAT                                                                               \
    "--format=JobIDRaw,User,Partition,State,ExitCode,Submit,Start,End,ElapsedRaw,TimelimitRaw,"    \
    "NCPUS,NNodes,ReqMem,JobName,ReqCPUS,Comment"

typedef struct {
    json_t *json;
    double slurm_start; /* NAN where Slurm has no estimate */
    double remaining;
    bool waits;
    GPtrArray *starts;       /* Spread, of each part of a job, which all start together */
    const Spread *last_task; /* of tasks that wait as one, if the answer is for them all */
    bool is_for_tasks;
} Answer;

struct EtaQuery {
    GArray *answers;
    GHashTable *models; /* by list of partitions */
    double now;
};

typedef struct {
    EtaQuery *query;
    const Advisor *advisor;
    const EtaRequest *request;
    bool is_private; /* Slurm has shown only the user's own jobs */
} Asking;

static bool has_private_jobs(const SlurmState *state)
{
    return slurm_list_has(slurm_value(state->config, "PrivateData"), "jobs");
}

/* Operators and coordinators may see more in Slurm, but nobody sees more here. */
static bool may_see(const SlurmState *state, const SlurmJob *job, int64_t uid)
{
    GHashTable *partition = slurm_partition(state, job->partition);
    return job->uid == uid || setup_trusts(state, uid) ||
           (!has_private_jobs(state) && partition &&
            g_str_equal(slurm_value(partition, "AllowGroups"), "ALL") &&
            g_str_equal(slurm_value(partition, "Hidden"), "NO"));
}

/* The parts of a heterogeneous job have the ids that follow its own. */
static const SlurmJob *part_of(const SlurmState *state, const char *whole, uint64_t part)
{
    g_autofree char *id =
        g_strdup_printf("%" G_GUINT64_FORMAT, g_ascii_strtoull(whole, NULL, 10) + part);
    const SlurmJob *job = slurm_job(state, id);
    return job && g_str_equal(job->whole, whole) ? job : NULL;
}

/* Sets task to its place among those that wait as one, or to SIZE_MAX if the id names no task. */
static const SlurmJob *find_job(const SlurmState *state, const char *id, size_t *task)
{
    size_t digits = strspn(id, G_CSET_DIGITS);
    g_autofree char *base = g_strndup(id, digits);
    uint64_t number = id[digits] ? g_ascii_strtoull(id + digits + 1, NULL, 10) : 0;
    const SlurmJob *job = slurm_job(state, id);
    *task = id[digits] == '_' ? 0 : SIZE_MAX;
    if (job || id[digits] == '+')
        return job ? job : part_of(state, base, number);
    if (id[digits] == '_') {
        job = slurm_job(state, base);
        TaskList tasks = task_list_read(job ? job->array_task : "", (int64_t)number);
        *task = tasks.place;
        return tasks.has_task ? job : NULL;
    }
    /* The task that has an array's id may end before the others. */
    for (guint i = 0; i < state->jobs->len; i++) {
        const SlurmJob *other = &g_array_index(state->jobs, SlurmJob, i);
        if (g_str_equal(other->array, id) && (!job || !(other->start <= job->start)))
            job = other;
    }
    return job;
}

static char *label_of(const SlurmJob *job)
{
    if (*job->whole)
        return g_strdup_printf("%s+%.0f", job->whole,
                               g_ascii_strtod(job->id, NULL) - g_ascii_strtod(job->whole, NULL));
    return task_list_read(job->array_task, -1).count > 1
               ? g_strdup_printf("%s_[%s]", job->array, job->array_task)
               : slurm_job_label(job);
}

static const Spread *ask_start(const Asking *asking, const SlurmJob *job, size_t task)
{
    QueueModel *model = g_hash_table_lookup(asking->query->models, job->partition);
    if (!model)
        g_hash_table_insert(asking->query->models, g_strdup(job->partition),
                            model = queue_model_new(asking->advisor, job->partition));
    return asking->is_private && queue_model_has_unseen_jobs(model)
               ? NULL
               : queue_model_ask(model, job, task);
}

static void ask_starts(const Asking *asking, const SlurmJob *job, size_t task, Answer *answer)
{
    size_t count = task_list_read(job->array_task, -1).count;
    answer->is_for_tasks = task == SIZE_MAX && count > 1;
    if (answer->is_for_tasks)
        answer->last_task = ask_start(asking, job, count - 1);
    if (task != SIZE_MAX && task)
        answer->slurm_start = NAN;
    if (!*job->whole)
        g_ptr_array_add(answer->starts,
                        (void *)ask_start(asking, job, task == SIZE_MAX ? 0 : task));
    const SlurmJob *part;
    for (uint64_t i = 0; *job->whole && (part = part_of(asking->advisor->state, job->whole, i));
         i++)
        g_ptr_array_add(answer->starts, (void *)ask_start(asking, part, 0));
}

static double within(double seconds, double limit)
{
    return seconds > limit ? fmax(limit, 0) : seconds;
}

static void add_answer(const Asking *asking, const char *id, const SlurmJob *job, size_t task)
{
    const EtaRequest *request = asking->request;
    Answer answer = {json_pack("{so}", "job", json_of_text(id)), .starts = g_ptr_array_new()};
    if (job && (!request->sees_all || may_see(asking->advisor->state, job, request->uid))) {
        Namesakes namesakes;
        Duration duration = knowledge_duration(asking->advisor, job, &namesakes);
        double elapsed = job->is_pending ? 0 : fmax(0, request->now - job->start),
               most = job->limit - elapsed;
        answer.waits = job->is_pending;
        answer.slurm_start = job->start;
        answer.remaining = within(duration_left(&duration, elapsed, 0.5), most);
        json_object_update_new(
            answer.json,
            json_pack("{so so so so so so so sI}", "name", json_of_text(job->name), "state",
                      json_of_text(job->state), "reason",
                      json_of_text(job->is_pending ? job->reason : NULL), "limit",
                      json_of_real(job->limit), "remaining", json_of_real(answer.remaining), "low",
                      json_of_real(within(duration_left(&duration, elapsed, 0.05), most)), "high",
                      json_of_real(within(duration_left(&duration, elapsed, 0.95), most)),
                      "like_jobs", (json_int_t)namesakes.count));
        if (job->is_pending)
            ask_starts(asking, job, task, &answer);
    }
    g_array_append_val(asking->query->answers, answer);
}

static int by_id(const void *first, const void *second)
{
    const SlurmJob *a = *(const SlurmJob *const *)first, *b = *(const SlurmJob *const *)second;
    int order = strverscmp(a->array, b->array);
    return order ? order : strverscmp(a->array_task, b->array_task);
}

EtaQuery *eta_prepare(const Advisor *advisor, const EtaRequest *request)
{
    const SlurmState *state = advisor->state;
    EtaQuery *query = g_new(EtaQuery, 1);
    *query = (EtaQuery){
        g_array_new(false, false, sizeof(Answer)),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)queue_model_destroy),
        request->now};
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    for (guint i = 0; i < state->jobs->len; i++)
        if (g_array_index(state->jobs, SlurmJob, i).uid == request->uid)
            g_ptr_array_add(own, &g_array_index(state->jobs, SlurmJob, i));
    Asking asking = {query, advisor, request,
                     !request->sees_all && has_private_jobs(state) &&
                         !setup_trusts(state, request->uid)};
    for (char *const *id = request->ids; *id; id++) {
        size_t task;
        const SlurmJob *job = find_job(state, *id, &task);
        add_answer(&asking, *id, job, task);
    }
    g_ptr_array_sort(own, by_id);
    for (guint i = 0; !*request->ids && i < own->len; i++) {
        g_autofree char *label = label_of(own->pdata[i]);
        add_answer(&asking, label, own->pdata[i], SIZE_MAX);
    }
    return query;
}

/* Unknown if that of any part is. */
static Spread latest_of(const GPtrArray *starts)
{
    Spread latest = starts->len ? (Spread){0} : spread_unknown();
    for (guint i = 0; i < starts->len; i++) {
        const Spread *part = starts->pdata[i];
        if (!part || isnan(part->middle))
            return spread_unknown();
        latest = (Spread){fmax(latest.low, part->low), fmax(latest.middle, part->middle),
                          fmax(latest.high, part->high)};
    }
    return latest;
}

static void add_times(const Answer *answer, double now)
{
    Spread wait = latest_of(answer->starts);
    /* It hangs on a job with neither a limit nor an end in sight. */
    bool is_played = wait.middle < STARTS_NO_LIMIT / 2;
    double start = is_played ? now + wait.middle : answer->slurm_start;
    double last = !answer->is_for_tasks            ? start
                  : is_played && answer->last_task ? now + answer->last_task->middle
                                                   : NAN;
    const char *basis = !answer->waits || isnan(start) ? NULL : is_played ? "queue" : "slurm";
    json_object_update_new(answer->json,
                           json_pack("{so so so so so}", "start", json_of_real(start), "start_low",
                                     json_of_real(is_played ? now + wait.low : NAN), "start_high",
                                     json_of_real(is_played ? now + wait.high : NAN), "start_basis",
                                     json_of_text(basis), "end",
                                     json_of_real((last < now ? now : last) + answer->remaining)));
}

json_t *eta_answer(EtaQuery *query)
{
    GHashTableIter models;
    g_hash_table_iter_init(&models, query->models);
    for (void *model; g_hash_table_iter_next(&models, NULL, &model);)
        queue_model_play(model);
    json_t *list = json_array();
    for (guint i = 0; i < query->answers->len; i++) {
        const Answer *answer = &g_array_index(query->answers, Answer, i);
        if (json_object_get(answer->json, "state"))
            add_times(answer, query->now);
        json_array_append_new(list, answer->json);
        g_ptr_array_unref(answer->starts);
    }
    g_array_unref(query->answers);
    g_hash_table_unref(query->models);
    g_free(query);
    return list;
}

/* Of the users who have jobs in the queue. */
static JobLog *read_ended(const Control *control, const SlurmState *state, double seconds,
                          GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GString) users = g_string_new("--user");
    for (guint i = 0; i < state->jobs->len; i++) {
        SlurmJob *job = &g_array_index(state->jobs, SlurmJob, i);
        if (g_hash_table_add(seen, &job->uid))
            g_string_append_printf(users, "%c%" G_GINT64_FORMAT, i ? ',' : '=', job->uid);
    }
    g_autofree char *start = g_strdup_printf("--starttime=uts%.0f", fmax(state->time - seconds, 1));
    const char *const filters[] = {users->str, "--allocations", CONTROL_ENDED_STATES,
                                   start,      "--endtime=now", NULL};
    g_auto(Reading) reading = {.skips_bad_rows = true};
    return control_read_accounting(control, SACCT_FORMAT, filters, &reading, error);
}

static bool has_work(const SlurmState *state, const EtaRequest *request)
{
    size_t task;
    for (char *const *id = request->ids; *id; id++)
        if (find_job(state, *id, &task))
            return true;
    for (guint i = 0; !*request->ids && i < state->jobs->len; i++)
        if (g_array_index(state->jobs, SlurmJob, i).uid == request->uid)
            return true;
    return false;
}

json_t *eta_read(const Control *control, const EtaRequest *request, double history,
                 GError **unlearned, GError **error)
{
    g_autoptr(SlurmState) state = control_read_state(control, request->now, error);
    if (!state)
        return NULL;
    g_autoptr(JobHistory) learned = job_history_new();
    g_autoptr(GHashTable) namesakes =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    g_autoptr(JobLog) log = history > 0 && has_work(state, request)
                                ? read_ended(control, state, history, unlearned)
                                : NULL;
    for (guint i = 0; log && i < log->jobs->len; i++) {
        FinishedJob finished = finished_job_of_logged(job_log_at(log, i));
        (log->jobs->len - i > MOST_LEARNED ? job_history_add : job_history_learn)(learned,
                                                                                  &finished);
        namesakes_add(namesakes, job_log_at(log, i));
    }
    const Advisor knowledge = {.state = state, .history = learned, .namesakes = namesakes};
    return eta_answer(eta_prepare(&knowledge, request));
}
