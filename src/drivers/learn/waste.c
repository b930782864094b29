#include "drivers/learn/waste.h"

#include <math.h>

#include "base/order.h"
#include "io/formats/snakemake.h"

/* In seconds, and in bytes. */
#define HOUR 3600.0
#define GIGABYTE 0x1p30
/* The weight of unused time beside the other resources, so small that it only breaks ties. */
#define TIE_WEIGHT 1e-9
/* Requests are advised from this many of the latest jobs. A judgement: a kind of job that has not
 * run among them needs no mending, and they bound the time and memory that advice takes. */
#define MOST_ADVISED 250000
/* A kind needs no GPU once this many of its jobs have used none, and no other has. A judgement. */
#define LEAST_IDLE_GPU_JOBS 3

/* Either amount may be NAN. */
static void add_sum(WasteSum *sum, double held, double used)
{
    if (isnan(held))
        return;
    sum->held += held;
    if (isnan(used))
        return;
    sum->measured += held;
    sum->unused += fmax(held - used, 0);
}

static void add_job(WasteTotals *totals, const LoggedJob *job)
{
    double hours = job->run / HOUR, cpus = logged_cpus(job);
    /* The peak that gets a job killed often falls between two samples. */
    double memory = job->is_out_of_memory ? job->memory_request : job->memory;
    totals->jobs++;
    totals->out_of_memory += job->is_out_of_memory;
    totals->timed_out += job->is_timed_out;
    add_sum(&totals->of[WASTE_CPU], job->cpus * hours, job->cpu_time / HOUR);
    add_sum(&totals->of[WASTE_MEMORY], job->memory_request / GIGABYTE * hours,
            memory / GIGABYTE * hours);
    add_sum(&totals->of[WASTE_GPU], job->gpus * hours, job->gpus * hours * job->gpu_use);
    add_sum(&totals->of[WASTE_TIME], cpus * job->limit / HOUR, cpus * hours);
}

static double badness_of(const WasteTotals *part, const WasteTotals *all, WasteResource sort)
{
    double badness = 0;
    for (WasteResource i = 0; i < WASTE_RESOURCES; i++) {
        double weight = sort != WASTE_RESOURCES ? i == sort : i == WASTE_TIME ? TIE_WEIGHT : 1;
        if (all->of[i].measured > 0)
            badness += weight * part->of[i].unused / all->of[i].measured;
    }
    return badness;
}

static void group_destroy(void *data)
{
    WasteGroup *group = data;
    g_free(group->name);
    g_free(group->mend);
    g_free(group);
}

static char *group_name(const LoggedJob *job, WasteGrouping by)
{
    return by == WASTE_BY_NAME ? advice_kind_name(job)
                               : g_strdup(by == WASTE_BY_USER      ? job->user
                                          : by == WASTE_BY_ACCOUNT ? job->account
                                                                   : job->queue);
}

static int worst_first(const void *first, const void *second)
{
    const WasteGroup *a = *(WasteGroup *const *)first, *b = *(WasteGroup *const *)second;
    int order = compare_numbers(b->badness, a->badness);
    order =
        order ? order : compare_numbers(b->totals.of[WASTE_CPU].held, a->totals.of[WASTE_CPU].held);
    order = order ? order : compare_numbers(b->totals.jobs, a->totals.jobs);
    return order ? order : strcmp(a->name, b->name);
}

static void sum_groups(Waste *waste, const JobLog *log, const WasteQuery *query)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < log->jobs->len; i++) {
        const LoggedJob *job = job_log_at(log, i);
        g_autofree char *name = group_name(job, query->by);
        WasteGroup *group = g_hash_table_lookup(by_name, name);
        if (!group) {
            group = g_new0(WasteGroup, 1);
            group->name = g_steal_pointer(&name);
            g_hash_table_insert(by_name, group->name, group);
            g_ptr_array_add(waste->groups, group);
        }
        add_job(&group->totals, job);
        add_job(&waste->totals, job);
    }
    waste->group_count = waste->groups->len;
    for (guint i = 0; i < waste->groups->len; i++) {
        WasteGroup *group = waste->groups->pdata[i];
        group->badness = badness_of(&group->totals, &waste->totals, query->sort);
    }
    g_ptr_array_sort(waste->groups, worst_first);
    g_ptr_array_set_size(waste->groups, (int)MIN(waste->groups->len, query->most_groups));
}

/* The jobs of one kind within one group. */
typedef struct {
    int64_t key;
    WasteGroup *group;
    const LoggedJob *latest;
    double badness;
    size_t burst;         /* how many were waiting or running when the latest was submitted */
    size_t idle_gpu_jobs; /* that succeeded and never used their GPUs */
    bool has_used_gpus;   /* or may have */
} Kind;

static guint kind_hash(const void *data)
{
    const Kind *kind = data;
    return g_int64_hash(&kind->key) ^ g_direct_hash(kind->group);
}

static gboolean kind_equal(const void *first, const void *second)
{
    const Kind *a = first, *b = second;
    return a->key == b->key && a->group == b->group;
}

static int worst_kind_first(const void *first, const void *second)
{
    const Kind *a = *(Kind *const *)first, *b = *(Kind *const *)second;
    return compare_numbers(b->badness, a->badness);
}

/* Those of the jobs from first on, in the groups that were kept, the worst first. */
static GPtrArray *find_kinds(const Waste *waste, const JobLog *log, size_t first,
                             const WasteQuery *query)
{
    g_autoptr(GHashTable) groups = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < waste->groups->len; i++) {
        WasteGroup *group = waste->groups->pdata[i];
        g_hash_table_insert(groups, group->name, group);
    }
    g_autoptr(GHashTable) known = g_hash_table_new(kind_hash, kind_equal);
    GPtrArray *kinds = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = log->jobs->len; i-- > first;) {
        const LoggedJob *job = job_log_at(log, i);
        g_autofree char *name = group_name(job, query->by);
        Kind sought = {advice_kind_key(job), g_hash_table_lookup(groups, name), job, .burst = 0};
        if (!sought.group)
            continue;
        Kind *kind = g_hash_table_lookup(known, &sought);
        if (!kind) {
            kind = g_memdup2(&sought, sizeof sought);
            g_hash_table_add(known, kind);
            g_ptr_array_add(kinds, kind);
        }
        WasteTotals own = {0};
        add_job(&own, job);
        kind->badness += badness_of(&own, &waste->totals, query->sort);
        kind->burst += logged_end(job) > kind->latest->submit;
        kind->idle_gpu_jobs += job->gpu_use == 0 && !job->failed;
        kind->has_used_gpus |= job->gpus > 0 && job->gpu_use != 0;
    }
    g_ptr_array_sort(kinds, worst_kind_first);
    return kinds;
}

static double amount_of(const Advised *advised, double *jobs)
{
    if (advised->basis == BASIS_NONE)
        return NAN;
    *jobs = fmax(*jobs, (double)advised->jobs);
    return advised->value;
}

static bool differs(double amount, double request)
{
    return !isnan(amount) && amount != request;
}

/* NULL if the kind should go on as it does. */
static Mend *mend_of(const Recommender *recommender, const Kind *kind)
{
    const LoggedJob *job = kind->latest;
    /* One request must do for the whole kind, whatever a job's input. */
    LoggedJob any = *job;
    any.input_bytes = NAN;
    Advice advice = recommender_advise(recommender, &any, kind->burst);
    bool needs_no_gpu = kind->idle_gpu_jobs >= LEAST_IDLE_GPU_JOBS && !kind->has_used_gpus;
    Mend mend = {job, needs_no_gpu ? (double)kind->idle_gpu_jobs : 0,
                 .gpus = needs_no_gpu ? 0 : NAN};
    mend.memory = amount_of(&advice.memory, &mend.jobs);
    if (job->workflow == WORKFLOW_SNAKEMAKE && !job->may_count_cache && mend.memory > 0)
        mend.memory = fmax(mend.memory, fmin(mend.memory + SNAKEMAKE_BYTES, job->memory_request));
    mend.limit = amount_of(&advice.limit, &mend.jobs);
    mend.cpus = amount_of(&advice.cpus, &mend.jobs);
    bool changes = differs(mend.memory, job->memory_request) || differs(mend.limit, job->limit) ||
                   differs(mend.cpus, logged_cpus_asked(job)) || differs(mend.gpus, job->gpus);
    return changes ? g_memdup2(&mend, sizeof mend) : NULL;
}

static void mend_groups(Waste *waste, const JobLog *log, const WasteQuery *query)
{
    g_autoptr(JobLog) recent = job_log_latest(log, MOST_ADVISED);
    g_autoptr(GPtrArray) kinds = find_kinds(waste, log, log->jobs->len - recent->jobs->len, query);
    g_autoptr(Recommender) recommender = recommender_new(recent, query->risk);
    for (guint i = 0; i < kinds->len; i++) {
        const Kind *kind = kinds->pdata[i];
        if (!kind->group->mend)
            kind->group->mend = mend_of(recommender, kind);
    }
}

Waste *waste_measure(const JobLog *log, const WasteQuery *query)
{
    Waste *waste = g_new0(Waste, 1);
    waste->groups = g_ptr_array_new_with_free_func(group_destroy);
    sum_groups(waste, log, query);
    mend_groups(waste, log, query);
    return waste;
}

void waste_destroy(Waste *waste)
{
    if (waste)
        g_ptr_array_unref(waste->groups);
    g_free(waste);
}
