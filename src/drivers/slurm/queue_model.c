#include "drivers/slurm/queue_model.h"

#include <math.h>

#include "base/hash.h"
#include "drivers/slurm/knowledge.h"
#include "io/formats/hostlist.h"
#include "io/formats/task_list.h"

/* Slurm has not yet looked at a job with no reason. One at its array's limit follows the tasks that
 * run. Any other reason has no end that can be foreseen. */
#define PLAYED_REASONS "Priority,Resources,None,JobArrayTaskLimit"

typedef struct {
    double nodes;
    double cpus;
    double cores;
    double memory;
    double allocated;
} Capacity;

/* Where a waiting job's tasks are among the played jobs. */
typedef struct {
    size_t first;
    size_t count;
} Places;

struct QueueModel {
    GArray *jobs;          /* QueuedJob */
    GHashTable *places;    /* by job id */
    GHashTable *durations; /* by user and request, since many jobs share one */
    double processors;
    double unseen;
};

typedef struct {
    QueueModel *model;
    const Advisor *advisor;
    const SlurmState *state;
    char **partitions;
    Capacity pool;
    GHashTable *overlaps;      /* the share of their CPUs in the pool, by list of partitions */
    GHashTable *running_tasks; /* a GArray of places, by array */
    size_t waiting;
} Builder;

static bool is_in(const SlurmNode *node, char *const *partitions)
{
    for (; node && node->is_in_service && *partitions; partitions++)
        if (slurm_list_has(node->partitions, *partitions))
            return true;
    return false;
}

/* Of the nodes that are in both lists of partitions. */
static Capacity capacity_of(const SlurmState *state, char *const *one, char *const *other)
{
    Capacity sum = {0};
    for (guint i = 0; i < state->nodes->len; i++) {
        const SlurmNode *node = &g_array_index(state->nodes, SlurmNode, i);
        if (is_in(node, one) && is_in(node, other) && node->cpus > 0)
            sum = (Capacity){sum.nodes + 1, sum.cpus + node->cpus, sum.cores + node->cores,
                             sum.memory + node->memory, sum.allocated + node->allocated};
    }
    return sum;
}

/* How much of a job falls on the pool: by its nodes if it has them, or else by those it may get. */
static double share_in_pool(Builder *builder, const SlurmJob *job)
{
    if (!job->is_pending) {
        g_auto(GStrv) names = hostlist_expand(job->nodes, builder->state->nodes->len);
        double inside = 0;
        for (char **name = names; name && *name; name++)
            inside += is_in(slurm_node(builder->state, *name), builder->partitions);
        return inside > 0 ? inside / g_strv_length(names) : 0;
    }
    const double *known = g_hash_table_lookup(builder->overlaps, job->partition);
    if (known)
        return *known;
    g_auto(GStrv) own = g_strsplit(job->partition, ",", -1);
    double share = capacity_of(builder->state, own, builder->partitions).cpus /
                   fmax(capacity_of(builder->state, own, own).cpus, 1);
    g_hash_table_insert(builder->overlaps, (char *)job->partition, g_memdup2(&share, sizeof share));
    return share;
}

static double size_of(const Builder *builder, const SlurmJob *job, double share)
{
    const Capacity *pool = &builder->pool;
    const char *select = slurm_value(builder->state->config, "SelectTypeParameters");
    double cpus = job->cpus, threads = round(pool->cpus / pool->cores);
    if (job->is_pending && strcasestr(select, "CR_CORE") && threads > 1)
        cpus = threads * fmax(ceil(cpus / threads), job->node_count);
    if (job->is_pending &&
        (job->is_exclusive || strstr(slurm_value(builder->state->config, "SelectType"), "linear")))
        cpus = fmax(cpus, floor(job->node_count * pool->cpus / pool->nodes));
    if (strcasestr(select, "_MEMORY") && pool->memory > 0)
        cpus = fmax(cpus, floor(job->memory / pool->memory * pool->cpus));
    return fmin(ceil(cpus * share), pool->cpus);
}

static const Duration *duration_of(Builder *builder, const SlurmJob *job)
{
    JobRequest request = knowledge_request(builder->advisor, job);
    int64_t key = hash_key(hash_number((uint64_t)request.user, (uint64_t)request.repeat_key));
    Duration *duration = g_hash_table_lookup(builder->model->durations, &key);
    if (!duration) {
        duration = g_new(Duration, 1);
        *duration = job_history_predict(builder->advisor->history, &request, NULL);
        g_hash_table_insert(builder->model->durations, g_memdup2(&key, sizeof key), duration);
    }
    return duration;
}

static QueuedJob queued_job_of(Builder *builder, const SlurmJob *job, double share)
{
    double limit = isnan(job->limit) ? STARTS_NO_LIMIT : job->limit;
    return (QueuedJob){.user = hash_text(job->user),
                       .cpus = size_of(builder, job, share),
                       .limit = job->limit,
                       .planned = job->is_pending && job->time_min > 0 ? job->time_min : limit,
                       .duration = duration_of(builder, job),
                       .elapsed =
                           job->is_pending ? NAN : fmax(builder->state->time - job->start, 0)};
}

static void add_running(Builder *builder, const SlurmJob *job, double share)
{
    QueuedJob queued = queued_job_of(builder, job, share);
    size_t place = builder->model->jobs->len;
    g_array_append_val(builder->model->jobs, queued);
    builder->model->unseen -= job->cpus * share;
    if (!*job->array_task)
        return;
    GArray *tasks = g_hash_table_lookup(builder->running_tasks, job->array);
    if (!tasks)
        g_hash_table_insert(builder->running_tasks, (char *)job->array,
                            tasks = g_array_new(false, false, sizeof(size_t)));
    g_array_append_val(tasks, place);
}

static double tier_of(const SlurmState *state, const SlurmJob *job)
{
    double tier = 0;
    for (guint i = 0; i < state->partitions->len; i++) {
        GHashTable *partition = state->partitions->pdata[i];
        if (slurm_list_has(job->partition, slurm_value(partition, "PartitionName")))
            tier = fmax(tier, g_ascii_strtod(slurm_value(partition, "PriorityTier"), NULL));
    }
    return tier;
}

/* Where only so many tasks may run at once, each follows the one that many before it. */
static void add_waiting(Builder *builder, const SlurmJob *job, double share)
{
    GArray *jobs = builder->model->jobs;
    TaskList tasks = task_list_read(job->array_task, -1);
    Places places = {jobs->len,
                     MIN(MAX(tasks.count, 1), QUEUE_MODEL_MOST_WAITING - builder->waiting)};
    QueuedJob queued = queued_job_of(builder, job, share);
    /* The state's jobs are in order of priority, which counts only within a tier. */
    queued.rank = (double)(job - (const SlurmJob *)builder->state->jobs->data) -
                  tier_of(builder->state, job) * builder->state->jobs->len;
    const GArray *running = g_hash_table_lookup(builder->running_tasks, job->array);
    size_t ahead = running ? running->len : 0;
    for (size_t i = 0; i < places.count; i++) {
        g_array_append_val(jobs, queued);
        if (!tasks.at_once || ahead + i < tasks.at_once)
            continue;
        size_t before = ahead + i - tasks.at_once;
        size_t place =
            before < ahead ? g_array_index(running, size_t, before) : places.first + before - ahead;
        g_array_index(jobs, QueuedJob, place).follower = jobs->len;
    }
    builder->waiting += places.count;
    g_hash_table_insert(builder->model->places, g_strdup(job->id),
                        g_memdup2(&places, sizeof places));
}

/* Slurm may keep a job waiting for which the pool has room: for a GPU, say, or because the free
 * CPUs are spread over nodes. Then the pool is taken to be no larger than what is in use. */
static double processors_of(const Builder *builder, const SlurmJob *blocked, double its_cpus)
{
    const GArray *jobs = builder->model->jobs;
    double used = 0, widest = 0;
    for (guint i = 0; i < jobs->len; i++) {
        const QueuedJob *job = &g_array_index(jobs, QueuedJob, i);
        used += isnan(job->elapsed) ? 0 : job->cpus;
        widest = fmax(widest, job->cpus);
    }
    bool would_fit = blocked && used > 0 && used + its_cpus <= builder->pool.cpus;
    return fmax(would_fit ? widest : builder->pool.cpus, used);
}

QueueModel *queue_model_new(const Advisor *advisor, const char *partitions)
{
    const SlurmState *state = advisor->state;
    g_auto(GStrv) names = g_strsplit(partitions, ",", -1);
    g_autoptr(GHashTable) overlaps = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
                          tasks = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
                                                        (GDestroyNotify)g_array_unref);
    Builder builder = {g_new(QueueModel, 1),
                       advisor,
                       state,
                       names,
                       capacity_of(state, names, names),
                       overlaps,
                       tasks,
                       0};
    QueueModel *model = builder.model;
    *model = (QueueModel){g_array_new(false, false, sizeof(QueuedJob)),
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                          g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free),
                          .unseen = builder.pool.allocated};
    for (guint i = 0; i < state->jobs->len; i++) {
        const SlurmJob *job = &g_array_index(state->jobs, SlurmJob, i);
        bool holds = job->is_running || g_str_equal(job->state, "CONFIGURING");
        double share = holds ? share_in_pool(&builder, job) : 0;
        if (share > 0)
            add_running(&builder, job, share);
    }
    const SlurmJob *blocked = NULL;
    for (guint i = 0; i < state->jobs->len && builder.waiting < QUEUE_MODEL_MOST_WAITING; i++) {
        const SlurmJob *job = &g_array_index(state->jobs, SlurmJob, i);
        double share = job->is_pending && slurm_list_has(PLAYED_REASONS, job->reason)
                           ? share_in_pool(&builder, job)
                           : 0;
        if (share > 0)
            add_waiting(&builder, job, share);
        if (!blocked && share == 1 && slurm_list_has("Priority,Resources", job->reason))
            blocked = job;
    }
    model->processors =
        processors_of(&builder, blocked, blocked ? size_of(&builder, blocked, 1) : 0);
    return model;
}

void queue_model_destroy(QueueModel *model)
{
    g_array_unref(model->jobs);
    g_hash_table_unref(model->places);
    g_hash_table_unref(model->durations);
    g_free(model);
}

bool queue_model_has_unseen_jobs(const QueueModel *model)
{
    return model->unseen >= 1;
}

const Spread *queue_model_ask(QueueModel *model, const SlurmJob *job, size_t task)
{
    const Places *places = g_hash_table_lookup(model->places, job->id);
    if (!places || task >= places->count)
        return NULL;
    QueuedJob *queued = &g_array_index(model->jobs, QueuedJob, places->first + task);
    queued->is_asked = true;
    return &queued->start;
}

void queue_model_play(QueueModel *model)
{
    starts_predict((QueuedJob *)model->jobs->data, model->jobs->len, model->processors);
}
