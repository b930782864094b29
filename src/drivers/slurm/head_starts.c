#include "drivers/slurm/head_starts.h"

#include <math.h>

#include "base/hash.h"
#include "base/units.h"
#include "drivers/slurm/journal.h"
#include "drivers/slurm/knowledge.h"
#include "drivers/slurm/setup.h"

/* A judgement: in batches of one value each, these leave commands for other changes. */
#define MOST_IN_A_CYCLE 2000

static double bound_of(const Advisor *advisor)
{
    return fmin(advisor->setup.most_head_start, setup_most_head_start(advisor->state));
}

/* By Slurm's own count, so that time on hold or behind a dependency is no waiting. */
static double wait_of(const SlurmJob *job)
{
    return slurm_list_has("Priority,Resources", job->reason) ? job->age : NAN;
}

void head_starts_observe(Advisor *advisor)
{
    const SlurmState *state = advisor->state;
    for (guint i = 0; i < state->jobs->len; i++)
        advisor->longest_wait =
            fmax(advisor->longest_wait, wait_of(&g_array_index(state->jobs, SlurmJob, i)));
    double overdue = head_start_overdue_after(advisor->longest_wait, bound_of(advisor));
    for (guint i = 0; i < state->jobs->len; i++) {
        const SlurmJob *job = &g_array_index(state->jobs, SlurmJob, i);
        SlurmJobState *known = knowledge_job(advisor, job);
        if (job->is_running)
            overruns_observe(advisor->overruns, hash_text(job->user), known->counted_seconds,
                             state->time - job->start, state->time);
        known->is_overdue = job->is_pending && (known->is_overdue || wait_of(job) >= overdue);
    }
}

static bool has_forfeited(const Advisor *advisor, const SlurmJob *job)
{
    return overruns_forfeit(advisor->overruns, hash_text(job->user), job->submit);
}

/* Of two tasks of an array, the one that says more about its SiteFactor scores higher. */
static int clarity_of(const SlurmJob *job)
{
    return 4 * !isnan(job->site_factor) + 2 * job->is_pending + g_str_equal(job->id, job->array);
}

/* sprio shows only jobs that could start, so one that is held or runs is undone unseen. If that
 * fails for one that runs, it stays open: its priority counts again only if it is requeued. */
static ChangeState state_while_unseen(const Change *change, const SlurmJob *job, bool keeps)
{
    if (change->state != CHANGE_UNDOING)
        return keeps ? (ChangeState)change->state : CHANGE_UNDOING;
    return change->is_accepted ? CHANGE_UNDONE : job->is_pending ? CHANGE_UNDOING : CHANGE_APPLIED;
}

/* One that must rise is undone first, so that the journal always has the value to go back to. */
static bool stays(Advisor *advisor, const Change *change, const SlurmJob *job, double least,
                  double most)
{
    double points = g_ascii_strtod(change->new, NULL);
    return !job->opts_out && points <= most &&
           (knowledge_job(advisor, job)->is_overdue ? points >= least
                                                    : !has_forfeited(advisor, job));
}

void head_starts_reconcile(Advisor *advisor, bool keeps)
{
    const SlurmState *state = advisor->state;
    g_autoptr(GHashTable) arrays = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < state->jobs->len; i++) {
        const SlurmJob *job = &g_array_index(state->jobs, SlurmJob, i),
                       *other = g_hash_table_lookup(arrays, job->array);
        if (!other || clarity_of(job) > clarity_of(other))
            g_hash_table_insert(arrays, (char *)job->array, (void *)job);
    }
    double most = setup_age_points(state, bound_of(advisor)),
           least_overdue = setup_age_points(state, head_start_when_overdue(0, bound_of(advisor)));
    for (guint i = 0; i < advisor->changes->len; i++) {
        Change *change = &g_array_index(advisor->changes, Change, i);
        if (change->kind != CHANGE_HEAD_START)
            continue;
        const SlurmJob *job = g_hash_table_lookup(arrays, change->target);
        if (!job) {
            change->state = CHANGE_ENDED;
            continue;
        }
        bool is_kept = keeps && stays(advisor, change, job, least_overdue, most),
             was_undoing = change->state == CHANGE_UNDOING;
        change->state = isnan(job->site_factor)
                            ? state_while_unseen(change, job, is_kept)
                            : journal_state_of_number(change, job->site_factor, is_kept);
        change->is_accepted &= was_undoing;
        /* An administrator who sets it back to 0 has the last word. */
        if (change->state == CHANGE_SUPERSEDED)
            knowledge_job(advisor, job)->tries[CHANGE_HEAD_START] = MOST_TRIES;
    }
}

static double cpus_of(const SlurmState *state)
{
    double cpus = 0;
    for (guint i = 0; i < state->nodes->len; i++)
        cpus += fmax(g_array_index(state->nodes, SlurmNode, i).cpus, 0);
    return fmax(cpus, 1);
}

void plan_head_starts(ChangePlan *plan)
{
    Advisor *advisor = plan->advisor;
    const SlurmState *state = plan->state;
    /* A change to an array is one to all of its tasks. */
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < state->jobs->len; i++) {
        const SlurmJob *job = &g_array_index(state->jobs, SlurmJob, i);
        if (fabs(job->site_factor) > 0 || job->opts_out)
            g_hash_table_add(taken, (char *)job->array);
    }
    double bound = bound_of(advisor), cpus = cpus_of(state);
    for (guint i = 0, count = 0; i < state->jobs->len && count < MOST_IN_A_CYCLE; i++) {
        const SlurmJob *job = &g_array_index(state->jobs, SlurmJob, i);
        if (!job->is_pending || job->site_factor != 0 || *job->whole ||
            !g_str_equal(job->id, job->array) || g_hash_table_contains(taken, job->id))
            continue;
        const SlurmJobState *known = knowledge_job(advisor, job);
        double seconds =
            has_forfeited(advisor, job)
                ? 0
                : head_start_seconds(known->counted_seconds,
                                     knowledge_namesakes(advisor, job).cpus / cpus, bound);
        seconds = known->is_overdue ? head_start_when_overdue(seconds, bound) : seconds;
        double points = setup_age_points(state, seconds);
        if (!(points > 0) || g_hash_table_contains(plan->open[CHANGE_HEAD_START], job->id) ||
            !plan_try(plan, CHANGE_HEAD_START, job))
            continue;
        plan_want(plan, CHANGE_HEAD_START, job->id, g_strdup("0"), g_strdup_printf("%.0f", points),
                  "%s of %s %s %s, so it counts as submitted %s earlier", job->name, job->user,
                  known->is_overdue ? "has waited for" : "is taken to run for",
                  units_duration(known->is_overdue ? job->age : known->counted_seconds).text,
                  units_duration(seconds).text);
        count++;
    }
}
