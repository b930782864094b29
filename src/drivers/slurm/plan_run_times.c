/* TimeMin, which backfilling plans by while the job keeps its real limit. */

#include <math.h>

#include "base/units.h"
#include "drivers/slurm/knowledge.h"
#include "drivers/slurm/plan.h"

/* A judgement: in batches of 200, these leave most of a cycle's commands for other changes. */
#define MOST_IN_A_CYCLE 2000
/* TimeMin is rounded up to steps of this ratio. A judgement: each value needs its own command. */
#define VALUE_RATIO 1.25
/* TimeMin is set only below this share of the limit. A judgement: a smaller gain is not worth a
 * change. */
#define MOST_OF_LIMIT 0.8
/* A job must be able to end this long before the next reservation. A judgement: it may go on
 * waiting with its TimeMin if brim dies. */
#define RESERVATION_MARGIN 3600
/* Any other reason may be a limit or hide one, which a TimeMin would get the job past. */
#define WAITS_ITS_TURN "Priority,Resources"

double plan_next_reservation(const SlurmState *state)
{
    double next = INFINITY;
    for (guint i = 0; i < state->reservations->len; i++) {
        GHashTable *reservation = state->reservations->pdata[i];
        double start = g_ascii_strtod(slurm_value(reservation, "StartTime"), NULL);
        if (start > state->time &&
            !g_str_has_prefix(slurm_value(reservation, "ReservationName"), SHUT_PREFIX))
            next = fmin(next, start);
    }
    return next;
}

bool plan_time_min_is_harmless(const SlurmState *state, const SlurmJob *job,
                               double next_reservation)
{
    for (guint i = 0; i < state->partitions->len; i++) {
        GHashTable *partition = state->partitions->pdata[i];
        if (slurm_list_has(job->partition, slurm_value(partition, "PartitionName")) &&
            job->limit > slurm_seconds(slurm_value(partition, "MaxTime")))
            return false;
    }
    return slurm_list_has(WAITS_ITS_TURN ",None", job->reason) && !job->opts_out &&
           !job->is_constrained && state->time + job->limit + RESERVATION_MARGIN < next_reservation;
}

static double minutes_for(double seconds)
{
    double minutes = 1;
    while (60 * minutes < seconds)
        minutes = ceil(minutes * VALUE_RATIO);
    return minutes;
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
    double next_reservation = plan_next_reservation(plan->state);
    for (guint i = 0, count = 0; i < jobs->len && count < MOST_IN_A_CYCLE; i++) {
        const SlurmJob *job = &g_array_index(jobs, SlurmJob, i);
        /* With no reason yet, Slurm has not held it against the limits. */
        if (!job->is_pending || job->time_min > 0 || !slurm_list_has(WAITS_ITS_TURN, job->reason) ||
            !g_str_equal(job->id, job->array))
            continue;
        const SlurmJobState *known = knowledge_job(plan->advisor, job);
        double minutes = minutes_for(known->safe_seconds);
        if (isnan(known->safe_seconds) || !(60 * minutes <= MOST_OF_LIMIT * job->limit) ||
            g_hash_table_contains(taken, job->id) ||
            g_hash_table_contains(plan->open[CHANGE_TIME_MIN], job->id) ||
            !plan_time_min_is_harmless(plan->state, job, next_reservation) ||
            !plan_try(plan, CHANGE_TIME_MIN, job))
            continue;
        plan_want(plan, CHANGE_TIME_MIN, job->id, g_strdup("0"), g_strdup_printf("%.0f", minutes),
                  "%s of %s asked for %s; %zu like jobs suggest %s", job->name, job->user,
                  units_duration(job->limit).text, known->namesakes,
                  units_duration(known->range.seconds).text);
        count++;
    }
}
