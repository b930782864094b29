/* TimeMin, which backfilling plans by while the job keeps its real limit. */

#include <math.h>

#include "base/units.h"
#include "core/runtime/time_min.h"
#include "drivers/slurm/knowledge.h"
#include "drivers/slurm/plan.h"
#include "io/formats/hostlist.h"

/* A judgement: in batches of 200, these leave most of a cycle's commands for other changes. */
#define MOST_IN_A_CYCLE 2000
/* A job must be able to end this long before a reservation. A judgement: it may go on waiting with
 * its TimeMin if brim dies. */
#define RESERVATION_MARGIN 3600
/* Any other reason may be a limit or hide one, which a TimeMin would get the job past. */
#define WAITS_ITS_TURN "Priority,Resources"

/* The nodes of one future reservation that are in the same partitions. */
typedef struct {
    double start;
    const char *partitions; /* NULL for all, where its nodes cannot be read */
    GHashTable *nodes;      /* by name */
} ReservedNodes;

static void reserved_nodes_clear(void *reserved)
{
    g_hash_table_unref(((ReservedNodes *)reserved)->nodes);
}

static GHashTable *group_for(GArray *groups, guint from, double start, const char *partitions)
{
    while (from < groups->len &&
           g_strcmp0(g_array_index(groups, ReservedNodes, from).partitions, partitions))
        from++;
    if (from == groups->len)
        g_array_append_vals(
            groups, &(ReservedNodes){start, partitions, g_hash_table_new(g_str_hash, g_str_equal)},
            1);
    return g_array_index(groups, ReservedNodes, from).nodes;
}

GArray *plan_reserved_nodes(const SlurmState *state)
{
    GArray *groups = g_array_new(false, false, sizeof(ReservedNodes));
    g_array_set_clear_func(groups, reserved_nodes_clear);
    for (guint i = 0; i < state->reservations->len; i++) {
        GHashTable *reservation = state->reservations->pdata[i];
        double start = g_ascii_strtod(slurm_value(reservation, "StartTime"), NULL);
        const char *list = slurm_value(reservation, "Nodes");
        if (start <= state->time || !*list ||
            g_str_has_prefix(slurm_value(reservation, "ReservationName"), SHUT_PREFIX))
            continue;
        g_auto(GStrv) names = hostlist_expand(list, state->nodes->len);
        guint first = groups->len;
        if (!names || g_str_equal(list, "ALL"))
            group_for(groups, first, start, NULL);
        for (char **name = names; name && *name; name++) {
            const SlurmNode *node = slurm_node(state, *name);
            if (node)
                g_hash_table_add(group_for(groups, first, start, node->partitions),
                                 (char *)node->name);
        }
    }
    return groups;
}

static guint count_among(char *const *names, GHashTable *nodes)
{
    g_autoptr(GHashTable) found = g_hash_table_new(g_str_hash, g_str_equal);
    for (; names && *names; names++)
        if (g_hash_table_contains(nodes, *names))
            g_hash_table_add(found, *names);
    return g_hash_table_size(found);
}

static bool may_run_on(const SlurmState *state, const SlurmJob *job, const ReservedNodes *reserved)
{
    if (!reserved->partitions)
        return true;
    g_auto(GStrv) partitions = g_strsplit(job->partition, ",", -1);
    bool shares = false;
    for (char **name = partitions; *name; name++)
        shares |= slurm_list_has(reserved->partitions, *name);
    if (!shares || (!*job->required && !*job->excluded))
        return shares;
    g_auto(GStrv) required = hostlist_expand(job->required, state->nodes->len),
                  excluded = hostlist_expand(job->excluded, state->nodes->len);
    /* With more CPUs than the nodes that it names, a job may spread to others. */
    if (required && job->cpus <= g_strv_length(required))
        return count_among(required, reserved->nodes) > 0;
    return count_among(excluded, reserved->nodes) < g_hash_table_size(reserved->nodes);
}

bool plan_time_min_is_harmless(const SlurmState *state, const SlurmJob *job, const GArray *reserved)
{
    if (!slurm_list_has(WAITS_ITS_TURN ",None", job->reason) || job->opts_out ||
        job->is_constrained || isnan(job->limit))
        return false;
    for (guint i = 0; i < state->partitions->len; i++) {
        GHashTable *partition = state->partitions->pdata[i];
        if (slurm_list_has(job->partition, slurm_value(partition, "PartitionName")) &&
            job->limit > slurm_seconds(slurm_value(partition, "MaxTime")))
            return false;
    }
    for (guint i = 0; i < reserved->len; i++) {
        const ReservedNodes *nodes = &g_array_index(reserved, ReservedNodes, i);
        if (state->time + job->limit + RESERVATION_MARGIN >= nodes->start &&
            may_run_on(state, job, nodes))
            return false;
    }
    return true;
}

void plan_run_times(ChangePlan *plan)
{
    const GArray *jobs = plan->state->jobs;
    /* A change to an array is one to all of its tasks. */
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < jobs->len; i++) {
        const SlurmJob *job = &g_array_index(jobs, SlurmJob, i);
        if (*job->array_task && (job->time_min > 0 || job->opts_out))
            g_hash_table_add(taken, (char *)job->array);
    }
    g_autoptr(GArray) reserved = plan_reserved_nodes(plan->state);
    for (guint i = 0, count = 0; i < jobs->len && count < MOST_IN_A_CYCLE; i++) {
        const SlurmJob *job = &g_array_index(jobs, SlurmJob, i);
        /* With no reason yet, Slurm has not held it against the limits. */
        if (!job->is_pending || job->time_min > 0 || !slurm_list_has(WAITS_ITS_TURN, job->reason) ||
            !g_str_equal(job->id, job->array))
            continue;
        const SlurmJobState *known = knowledge_job(plan->advisor, job);
        double seconds = time_min_seconds(known->safe_seconds, job->limit);
        if (!(seconds > 0) || g_hash_table_contains(taken, job->id) ||
            g_hash_table_contains(plan->open[CHANGE_TIME_MIN], job->id) ||
            !plan_time_min_is_harmless(plan->state, job, reserved) ||
            !plan_try(plan, CHANGE_TIME_MIN, job))
            continue;
        plan_want(plan, CHANGE_TIME_MIN, job->id, g_strdup("0"),
                  g_strdup_printf("%.0f", seconds / 60),
                  "%s of %s asked for %s; %zu like jobs suggest %s", job->name, job->user,
                  units_duration(job->limit).text, known->namesakes,
                  units_duration(known->range.seconds).text);
        count++;
    }
}
