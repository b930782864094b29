/* Moves waiting jobs onto full nodes, through a second partition on the same nodes. A node's
 * capacity is its cores: a busy job on a core's other thread would slow the job that is there. */

#include <math.h>

#include "base/job_name.h"
#include "base/order.h"
#include "base/units.h"
#include "core/sched/node.h"
#include "drivers/slurm/knowledge.h"
#include "drivers/slurm/plan.h"
#include "drivers/slurm/setup.h"
#include "drivers/slurm/usage.h"
#include "io/formats/cluster.h"
#include "io/formats/hostlist.h"

/* In one cycle: moves, each of which is a command to the controller; waiting jobs looked at; and
 * nodes checked for each. They keep a cycle on 10,000 nodes near a second (bench/cycle.c). */
#define MOST_MOVES 20
#define MOST_CANDIDATES 200
#define MOST_NODES_TRIED 8
/* The waiting jobs that are taken to be next when a node refills. It is a judgement. */
#define NEXT_JOBS 16
/* The agents see the CPU time of jobs only, so a node counts as full this far below its cores. */
#define FULL_MARGIN (-0.02)
/* A reservation lasts a minute, and is renewed well before that. */
#define RENEWAL_SECONDS 20

/* A node with its jobs. */
typedef struct {
    const SlurmNode *node;
    GPtrArray *jobs;
    double main_cpus;
    double extra_cpus;
    double used; /* NAN without fresh samples of all jobs */
    size_t extras;
    bool has_news;
    bool is_closed; /* to a move, in this cycle */
} NodeJobs;

static bool may_share(const SlurmJob *job)
{
    return job->is_sharable && !job->opts_out;
}

static bool is_listed(const ChangePlan *plan, const char *job_partitions, const SlurmNode *node)
{
    for (guint i = 0; i < plan->state->partitions->len; i++) {
        const char *name = slurm_value(plan->state->partitions->pdata[i], "PartitionName");
        if (slurm_list_has(job_partitions, name) && slurm_list_has(plan->partitions, name) &&
            (!node || slurm_list_has(node->partitions, name)))
            return true;
    }
    return false;
}

static void add_job(const ChangePlan *plan, NodeJobs *host, const SlurmJob *job)
{
    bool is_extra = g_str_equal(job->partition, plan->advisor->setup.over);
    Samples *samples = usage_samples(plan->advisor, job);
    g_ptr_array_add(host->jobs, (void *)job);
    *(is_extra ? &host->extra_cpus : &host->main_cpus) += job->cpus;
    host->extras += is_extra;
    host->used += samples ? samples->window.cpu.latest[0] : NAN;
    host->is_closed |= !job->is_running || !may_share(job) ||
                       !(is_extra || slurm_list_has(plan->partitions, job->partition));
    if (samples && samples->is_new) {
        usage_share_sample(plan->advisor, job, samples->window.cpu.latest[0]);
        samples->is_new = false;
        host->has_news = true;
    }
}

static void close_step(ChangePlan *plan, NodeJobs *host)
{
    Advisor *advisor = plan->advisor;
    const SlurmNode *node = host->node;
    /* Jobs on several nodes are listed on none of them, and show as CPUs that nothing accounts for.
     */
    host->is_closed |= !node->is_in_service || host->main_cpus < node->allocated;
    /* Advice shows what a second partition would give, before there is one. */
    host->is_closed |=
        plan->is_on[CHANGE_MOVE] && !slurm_list_has(node->partitions, advisor->setup.over);
    if (host->extras && host->has_news && host->jobs->len > 1 && !isnan(host->used)) {
        bool is_overloaded = is_overload(host->used, node->cores, FULL_MARGIN, false, 0);
        /* Forecasts are made only for a move, so there is none to have been surprised. */
        risk_controller_observe(&advisor->calibration, is_overloaded, 1, advisor->setup.risk,
                                plan->state->nodes->len);
        advisor->scoreboard.shared_steps++;
        advisor->scoreboard.overloaded_steps += is_overloaded;
    }
    NodeView view = {(char *)node->name,
                     (char *)node->state,
                     node->cpus,
                     node->allocated,
                     host->main_cpus < node->allocated - host->extra_cpus ? NAN : host->used,
                     host->jobs->len,
                     (int64_t)host->extras,
                     node->weight};
    g_array_append_val(plan->nodes, view);
}

static void node_jobs_clear(void *host)
{
    g_ptr_array_unref(((NodeJobs *)host)->jobs);
}

static GArray *survey(ChangePlan *plan)
{
    const SlurmState *state = plan->state;
    const SlurmNode *first = (const SlurmNode *)state->nodes->data;
    GArray *hosts = g_array_new(false, false, sizeof(NodeJobs));
    g_array_set_clear_func(hosts, node_jobs_clear);
    for (guint i = 0; i < state->nodes->len; i++)
        g_array_append_vals(hosts, &(NodeJobs){first + i, g_ptr_array_new(), .used = 0}, 1);
    for (guint i = 0; i < state->jobs->len; i++) {
        const SlurmJob *job = &g_array_index(state->jobs, SlurmJob, i);
        const SlurmNode *node = job->is_pending ? NULL : slurm_node(state, job->nodes);
        if (node)
            add_job(plan, &g_array_index(hosts, NodeJobs, node - first), job);
    }
    /* A job that has been moved and has not started holds its node. */
    GHashTableIter each;
    g_hash_table_iter_init(&each, plan->open[CHANGE_MOVE]);
    for (void *change; g_hash_table_iter_next(&each, NULL, &change);) {
        const SlurmJob *job = slurm_job(state, ((const Change *)change)->target);
        const SlurmNode *node = slurm_node(state, ((const Change *)change)->new);
        if (job && job->is_pending && node)
            g_array_index(hosts, NodeJobs, node - first).is_closed = true;
    }
    for (guint i = 0; i < hosts->len; i++)
        close_step(plan, &g_array_index(hosts, NodeJobs, i));
    return hosts;
}

/* Where jobs are pinned, the candidate's cores may be any of one other job's. */
static Task part_on_cores_of(Task task, const Task *candidate)
{
    double share = task_request(candidate) / task_request(&task);
    Forecast forecast = task.forecast;
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++)
        forecast.cores[horizon].quota *= share;
    forecast.peak *= share;
    task.usage.window.request *= share;
    task_set_forecast(&task, &forecast);
    return task;
}

static bool fits(const ChangePlan *plan, const NodeJobs *host, const Task *candidate, double *risk)
{
    g_autofree Task *tasks = g_new(Task, host->jobs->len);
    double own_cores = task_request(candidate) * host->node->cores / host->node->cpus;
    for (guint i = 0; i < host->jobs->len; i++) {
        tasks[i] = usage_task(plan->advisor, host->jobs->pdata[i], candidate->limits);
        Task part = part_on_cores_of(tasks[i], candidate);
        if (setup_pins_cpus(plan->state) &&
            !usage_fits(plan->advisor, own_cores, &part, 1, *candidate, risk))
            return false;
    }
    return usage_fits(plan->advisor, host->node->cores, tasks, host->jobs->len, *candidate, risk);
}

/* The most cores that a job may come to use. */
static double most_cores(const ChangePlan *plan, const SlurmJob *job)
{
    Limits limits = {.risk = plan->advisor->setup.risk};
    Forecast forecast = usage_task(plan->advisor, job, &limits).forecast;
    return fmax(forecast.cores[0].quota, forecast.peak);
}

static bool has_room(const ChangePlan *plan, const NodeJobs *host, const SlurmJob *job,
                     const Task *task)
{
    const SlurmNode *node = host->node;
    /* Memory may be asked for by the CPU, and then grows with them. */
    double cpus = task_request(task), memory = job->memory * cpus / job->cpus;
    /* Where the job fits as it is, it waits by Slurm's choice. */
    return !host->is_closed && node->allocated + cpus > node->cpus &&
           host->extra_cpus + cpus <= node->cpus && memory <= node->free_memory &&
           fmin(host->used, host->main_cpus + host->extra_cpus) + task->demand.mean <=
               node->cores &&
           is_listed(plan, job->partition, node);
}

/* The set of their names. NULL if the list cannot be read. */
static GHashTable *excluded_nodes(const SlurmJob *job)
{
    g_autofree char **names = hostlist_expand(job->excluded, CLUSTER_MOST_NODES);
    GHashTable *set = names ? g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) : NULL;
    for (char **name = names; name && *name; name++)
        g_hash_table_add(set, *name);
    return set;
}

static bool all_have_slack(const ChangePlan *plan, NodeJobs *host)
{
    for (guint i = 0; i < host->jobs->len && !host->is_closed; i++)
        host->is_closed = !knowledge_has_slack(plan->advisor, host->jobs->pdata[i]);
    return !host->is_closed;
}

static bool move(ChangePlan *plan, GPtrArray *hosts, const SlurmJob *job)
{
    Limits limits = {.risk = plan->advisor->setup.risk};
    Task task = usage_task(plan->advisor, job, &limits);
    g_autoptr(GHashTable) excluded = excluded_nodes(job);
    for (guint i = 0, tried = 0; excluded && i < hosts->len && tried < MOST_NODES_TRIED; i++) {
        NodeJobs *host = hosts->pdata[i];
        if (!has_room(plan, host, job, &task) || g_hash_table_contains(excluded, host->node->name))
            continue;
        tried++;
        double risk = 0;
        if (!fits(plan, host, &task, &risk) || !all_have_slack(plan, host))
            continue;
        if (!plan_try(plan, CHANGE_MOVE, job))
            return false;
        g_autofree char *label = slurm_job_label(job);
        plan_want(plan, CHANGE_MOVE, label, g_strdup(job->partition), g_strdup(host->node->name),
                  "%s of %s should use %s of its %s; the node uses %s of %s, and the risk of "
                  "overload is %s",
                  job->name, job->user, units_cores(task.demand.mean).text,
                  units_named_cores(task_request(&task)).text,
                  units_cores(fmin(host->used, host->node->allocated)).text,
                  units_cores(host->node->cores).text, units_share(risk).text);
        return host->is_closed = true;
    }
    return false;
}

static int emptiest_first(const void *a, const void *b)
{
    const NodeJobs *left = *(NodeJobs *const *)a, *right = *(NodeJobs *const *)b;
    double first = fmin(left->used / left->node->cores, 1),
           second = fmin(right->used / right->node->cores, 1);
    return compare_numbers(first, second);
}

/* Slurm gives the last two reasons where nodes are drained or reserved, as by brim itself. */
static bool waits_for_room(const ChangePlan *plan, const SlurmJob *job)
{
    return job->is_pending && job->priority > 0 &&
           (slurm_list_has("Resources,Priority,None", job->reason) ||
            g_str_has_prefix(job->reason, "ReqNodeNotAvail") ||
            g_str_has_prefix(job->reason, "Nodes required for job")) &&
           is_listed(plan, job->partition, NULL);
}

static void plan_moves(ChangePlan *plan, GArray *hosts)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    for (guint i = 0; i < hosts->len; i++)
        if (!g_array_index(hosts, NodeJobs, i).is_closed)
            g_ptr_array_add(open, &g_array_index(hosts, NodeJobs, i));
    g_ptr_array_sort(open, emptiest_first);
    const GArray *jobs = plan->state->jobs;
    for (guint i = 0, seen = 0, moves = 0;
         i < jobs->len && open->len && seen < MOST_CANDIDATES && moves < MOST_MOVES; i++) {
        const SlurmJob *job = &g_array_index(jobs, SlurmJob, i);
        if (!job->is_pending || !may_share(job) || job->is_constrained || job->names_nodes ||
            strchr(job->array_task, '%') || !waits_for_room(plan, job) ||
            job_name_is_of_workflow(job->name, job->comment))
            continue;
        g_autofree char *label = slurm_job_label(job);
        seen++;
        if (!g_hash_table_contains(plan->open[CHANGE_MOVE], label) &&
            knowledge_has_slack(plan->advisor, job))
            moves += move(plan, open, job);
    }
}

/* The most of their CPUs that the next jobs may use; INFINITY if one must not share a node. A job
 * that opts out counts wherever it is in the queue, since backfilling may start it. */
static double refill_share(const ChangePlan *plan)
{
    const GArray *jobs = plan->state->jobs;
    double share = 0;
    for (guint i = 0, seen = 0; i < jobs->len && isfinite(share); i++) {
        const SlurmJob *job = &g_array_index(jobs, SlurmJob, i);
        if ((seen >= NEXT_JOBS && !job->opts_out) || !waits_for_room(plan, job))
            continue;
        seen++;
        share =
            fmax(share, may_share(job) && knowledge_has_slack(plan->advisor, job)
                            ? most_cores(plan, job) / knowledge_namesakes(plan->advisor, job).cpus
                            : INFINITY);
    }
    return share;
}

/* Slurm refills a node under an extra job without asking. Where that would be unsafe, a reservation
 * keeps new jobs off it. It lasts a minute, so that it goes by itself if brim dies. */
static void plan_shutting(ChangePlan *plan, const GArray *hosts, double share)
{
    g_autoptr(GString) nodes = g_string_new("");
    for (guint i = 0; i < hosts->len && share > 0; i++) {
        const NodeJobs *host = &g_array_index(hosts, NodeJobs, i);
        double most = share * host->node->cpus;
        for (guint j = 0; host->extras && j < host->jobs->len; j++)
            if (g_str_equal(((const SlurmJob *)host->jobs->pdata[j])->partition,
                            plan->advisor->setup.over))
                most += most_cores(plan, host->jobs->pdata[j]);
        if (host->extras && most > host->node->cores)
            g_string_append_printf(nodes, "%s%s", nodes->len ? "," : "", host->node->name);
    }
    bool is_covered = false;
    GHashTableIter each;
    g_hash_table_iter_init(&each, plan->open[CHANGE_SHUT]);
    for (void *value; g_hash_table_iter_next(&each, NULL, &value);) {
        Change *change = value;
        bool serves = change->state != CHANGE_UNDOING && g_str_equal(change->new, nodes->str) &&
                      plan->state->time < change->time + RENEWAL_SECONDS;
        change->state = serves ? change->state : CHANGE_UNDOING;
        is_covered |= serves;
    }
    g_autofree char *name = g_strdup_printf(SHUT_PREFIX "%.0f", 1e3 * plan->state->time);
    if (nodes->len && !is_covered)
        plan_want(plan, CHANGE_SHUT, name, g_strdup(""), g_strdup(nodes->str),
                  "the next jobs should not share a node with a moved one");
}

void plan_overcommit(ChangePlan *plan)
{
    g_autoptr(GArray) hosts = survey(plan);
    guint before = plan->wanted->len;
    if (!plan->advisor->must_shut_soon)
        plan_moves(plan, hosts);
    double share = plan->is_on[CHANGE_SHUT] ? refill_share(plan) : 0;
    /* A reservation would keep out the moved job too, so it can come only once that has started. */
    plan->advisor->must_shut_soon =
        plan->is_on[CHANGE_MOVE] && plan->wanted->len > before && isinf(share);
    if (plan->is_on[CHANGE_SHUT])
        plan_shutting(plan, hosts, share);
}
