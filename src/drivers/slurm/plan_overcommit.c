/* Moves waiting jobs onto full nodes, through a second partition on the same nodes. */

#include <math.h>

#include "base/order.h"
#include "base/units.h"
#include "core/sched/tally.h"
#include "drivers/slurm/knowledge.h"
#include "drivers/slurm/plan.h"
#include "drivers/slurm/setup.h"
#include "drivers/slurm/usage.h"

#define MOST_MOVES 20
#define MOST_CANDIDATES 200
#define MOST_NODES_TRIED 8
/* The waiting jobs that are taken to be next when a node refills. */
#define NEXT_JOBS 16
/* A node that uses this much of its CPUs may want more. */
#define FULL 0.98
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
} Floor;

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

static void add_job(const ChangePlan *plan, Floor *floor, const SlurmJob *job)
{
    bool is_extra = g_str_equal(job->partition, plan->advisor->setup.over);
    Samples *samples = knowledge_samples(plan->advisor, job);
    g_ptr_array_add(floor->jobs, (void *)job);
    *(is_extra ? &floor->extra_cpus : &floor->main_cpus) += job->cpus;
    floor->extras += is_extra;
    floor->used += samples ? samples->trail.cores[0] : NAN;
    floor->is_closed |= !job->is_running || !may_share(job) ||
                        !(is_extra || slurm_list_has(plan->partitions, job->partition));
    if (samples && samples->is_new) {
        knowledge_share_sample(plan->advisor, job, samples->trail.cores[0]);
        samples->is_new = false;
        floor->has_news = true;
    }
}

static void close_step(ChangePlan *plan, Floor *floor)
{
    Advisor *advisor = plan->advisor;
    const SlurmNode *node = floor->node;
    /* Jobs on several nodes are on no floor, and show as CPUs that nothing accounts for. */
    floor->is_closed |= !node->is_in_service || floor->main_cpus < node->allocated ||
                        !slurm_list_has(node->partitions, advisor->setup.over);
    if (floor->extras && floor->has_news && floor->jobs->len > 1 && !isnan(floor->used)) {
        bool is_overloaded = floor->used >= FULL * node->cpus;
        risk_controller_observe(&advisor->calibration, is_overloaded, 1, advisor->setup.rules.risk);
        advisor->scoreboard.shared_steps++;
        advisor->scoreboard.overloaded_steps += is_overloaded;
    }
    NodeView view = {(char *)node->name,
                     (char *)node->state,
                     node->cpus,
                     node->allocated,
                     floor->main_cpus < node->allocated - floor->extra_cpus ? NAN : floor->used,
                     floor->jobs->len,
                     (int64_t)floor->extras,
                     node->weight};
    g_array_append_val(plan->nodes, view);
}

static void floor_clear(void *floor)
{
    g_ptr_array_unref(((Floor *)floor)->jobs);
}

static GArray *survey(ChangePlan *plan)
{
    const SlurmState *state = plan->state;
    const SlurmNode *first = (const SlurmNode *)state->nodes->data;
    GArray *floors = g_array_new(false, false, sizeof(Floor));
    g_array_set_clear_func(floors, floor_clear);
    for (guint i = 0; i < state->nodes->len; i++)
        g_array_append_vals(floors, &(Floor){first + i, g_ptr_array_new(), .used = 0}, 1);
    for (guint i = 0; i < state->jobs->len; i++) {
        const SlurmJob *job = &g_array_index(state->jobs, SlurmJob, i);
        const SlurmNode *node = job->is_pending ? NULL : slurm_node(state, job->nodes);
        if (node)
            add_job(plan, &g_array_index(floors, Floor, node - first), job);
    }
    /* A job that has been moved and has not started holds its node. */
    GHashTableIter each;
    g_hash_table_iter_init(&each, plan->open[CHANGE_MOVE]);
    for (void *change; g_hash_table_iter_next(&each, NULL, &change);) {
        const SlurmJob *job = slurm_job(state, ((const Change *)change)->target);
        const SlurmNode *node = slurm_node(state, ((const Change *)change)->new);
        if (job && job->is_pending && node)
            g_array_index(floors, Floor, node - first).is_closed = true;
    }
    for (guint i = 0; i < floors->len; i++)
        close_step(plan, &g_array_index(floors, Floor, i));
    return floors;
}

static void add_use(Tally *tally, Mixture use)
{
    tally_add(tally, (Mixture[FORECAST_HORIZONS]){use, use, use, use});
}

static double risk_of(const ChangePlan *plan, const Floor *floor, const SlurmJob *candidate,
                      Mixture use)
{
    const Advisor *advisor = plan->advisor;
    const Mixture own[FORECAST_HORIZONS] = {use, use, use, use};
    double together =
               risk_controller_burst_headroom(&advisor->calibration, advisor->setup.rules.risk),
           worst = 0;
    g_auto(Tally) all = {0}, pair = {0};
    tally_reset(&all, floor->node->cpus, together);
    for (guint i = 0; i < floor->jobs->len; i++) {
        const SlurmJob *job = floor->jobs->pdata[i];
        Mixture other = knowledge_use(advisor, job);
        add_use(&all, other);
        if (!setup_pins_cpus(plan->state))
            continue;
        /* Its cores may be any of this job's. */
        other.quota *= candidate->cpus / job->cpus;
        tally_reset(&pair, candidate->cpus, together);
        add_use(&pair, other);
        worst = fmax(worst, tally_risk(&pair, own, 1));
    }
    return fmax(worst, tally_risk(&all, own, 1));
}

static bool has_room(const ChangePlan *plan, const Floor *floor, const SlurmJob *job, double mean)
{
    const SlurmNode *node = floor->node;
    /* Where the job fits as it is, it waits by Slurm's choice. */
    return !floor->is_closed && node->allocated + job->cpus > node->cpus &&
           floor->extra_cpus + job->cpus <= node->cpus && job->memory <= node->free_memory &&
           fmin(floor->used, floor->main_cpus + floor->extra_cpus) + mean <= node->cpus &&
           is_listed(plan, job->partition, node);
}

static bool all_have_slack(const ChangePlan *plan, Floor *floor)
{
    for (guint i = 0; i < floor->jobs->len && !floor->is_closed; i++)
        floor->is_closed = !knowledge_has_slack(plan->advisor, floor->jobs->pdata[i]);
    return !floor->is_closed;
}

static bool move(ChangePlan *plan, GPtrArray *floors, const SlurmJob *job)
{
    const Advisor *advisor = plan->advisor;
    Mixture use = knowledge_use(advisor, job);
    double mean = mixture_mean(&use),
           limit = risk_controller_risk(&advisor->calibration, advisor->setup.rules.risk);
    for (guint i = 0, tried = 0; i < floors->len && tried < MOST_NODES_TRIED; i++) {
        Floor *floor = floors->pdata[i];
        if (!has_room(plan, floor, job, mean))
            continue;
        tried++;
        double risk = risk_of(plan, floor, job, use);
        if (risk > limit || !all_have_slack(plan, floor))
            continue;
        if (!plan_try(plan, CHANGE_MOVE, job))
            return false;
        g_autofree char *label = slurm_job_label(job);
        plan_want(plan, CHANGE_MOVE, label, g_strdup(job->partition), g_strdup(floor->node->name),
                  "%s of %s should use %s of its %s; the node uses %s of %s, and the risk of "
                  "overload is %s",
                  job->name, job->user, units_cores(mean).text, units_named_cores(job->cpus).text,
                  units_cores(fmin(floor->used, floor->node->allocated)).text,
                  units_cores(floor->node->cpus).text, units_share(risk).text);
        return floor->is_closed = true;
    }
    return false;
}

static int emptiest_first(const void *a, const void *b)
{
    const Floor *left = *(Floor *const *)a, *right = *(Floor *const *)b;
    double first = fmin(left->used / left->node->cpus, 1),
           second = fmin(right->used / right->node->cpus, 1);
    return compare_numbers(first, second);
}

static bool waits_for_room(const ChangePlan *plan, const SlurmJob *job)
{
    return job->is_pending && job->priority > 0 &&
           slurm_list_has("Resources,Priority,None", job->reason) &&
           is_listed(plan, job->partition, NULL);
}

static void plan_moves(ChangePlan *plan, GArray *floors)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    for (guint i = 0; i < floors->len; i++)
        if (!g_array_index(floors, Floor, i).is_closed)
            g_ptr_array_add(open, &g_array_index(floors, Floor, i));
    g_ptr_array_sort(open, emptiest_first);
    const GArray *jobs = plan->state->jobs;
    for (guint i = 0, seen = 0, moves = 0;
         i < jobs->len && open->len && seen < MOST_CANDIDATES && moves < MOST_MOVES; i++) {
        const SlurmJob *job = &g_array_index(jobs, SlurmJob, i);
        if (!job->is_pending || !may_share(job) || job->is_constrained || job->names_nodes ||
            strchr(job->array_task, '%') || !waits_for_room(plan, job))
            continue;
        g_autofree char *label = slurm_job_label(job);
        seen++;
        if (!g_hash_table_contains(plan->open[CHANGE_MOVE], label) &&
            knowledge_has_slack(plan->advisor, job))
            moves += move(plan, open, job);
    }
}

/* The most of their CPUs that the next jobs may use; INFINITY if one must not share a node. */
static double refill_share(const ChangePlan *plan)
{
    const GArray *jobs = plan->state->jobs;
    double share = 0;
    for (guint i = 0, seen = 0; i < jobs->len && seen < NEXT_JOBS; i++) {
        const SlurmJob *job = &g_array_index(jobs, SlurmJob, i);
        if (!waits_for_room(plan, job))
            continue;
        seen++;
        share = fmax(share, may_share(job) && knowledge_has_slack(plan->advisor, job)
                                ? knowledge_use(plan->advisor, job).quota / job->cpus
                                : INFINITY);
    }
    return share;
}

/* Slurm refills a node under an extra job without asking. Where that would be unsafe, a reservation
 * keeps new jobs off it. It lasts a minute, so that it goes by itself if brim dies. */
static void plan_shutting(ChangePlan *plan, const GArray *floors)
{
    double share = refill_share(plan);
    g_autoptr(GString) nodes = g_string_new("");
    for (guint i = 0; i < floors->len && share > 0; i++) {
        const Floor *floor = &g_array_index(floors, Floor, i);
        double most = share * floor->node->cpus;
        for (guint j = 0; floor->extras && j < floor->jobs->len; j++)
            if (g_str_equal(((const SlurmJob *)floor->jobs->pdata[j])->partition,
                            plan->advisor->setup.over))
                most += knowledge_use(plan->advisor, floor->jobs->pdata[j]).quota;
        if (floor->extras && most > floor->node->cpus)
            g_string_append_printf(nodes, "%s%s", nodes->len ? "," : "", floor->node->name);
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
    g_autoptr(GArray) floors = survey(plan);
    plan_moves(plan, floors);
    if (plan->is_on[CHANGE_SHUT])
        plan_shutting(plan, floors);
}
