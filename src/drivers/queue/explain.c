#include "drivers/queue/explain.h"

#include <math.h>

#include "base/units.h"
#include "core/sched/constraints.h"
#include "drivers/queue/active.h"
#include "drivers/queue/backoff.h"
#include "drivers/queue/candidates.h"
#include "drivers/queue/execs.h"
#include "drivers/queue/group.h"
#include "drivers/queue/lanes.h"
#include "drivers/queue/named_groups.h"
#include "drivers/queue/neighbours.h"
#include "drivers/queue/placing.h"
#include "drivers/queue/resources.h"
#include "drivers/queue/spawners.h"
#include "io/host/clock.h"
#include "io/store/dependencies.h"
#include "io/store/jobs.h"

/* More ids would not fit on a line. */
#define MOST_NEEDS_NAMED 8

static char *explain_queue_pause(const Queue *queue)
{
    return g_strdup_printf("the queue is %s; `brim resume` lifts that",
                           queue->draining ? "draining" : "paused");
}

char *explain_basis(Basis basis)
{
    if (basis.kind == BASIS_REQUEST)
        return g_strdup("its request: no like job has been seen");
    if (basis.kind == BASIS_MODEL)
        return g_strdup("the trained model");
    if (basis.kind == BASIS_OWN_SAMPLES)
        return g_strdup("its own use so far");
    return signature_describe_runs(basis.match_level, basis.like_jobs);
}

static char *explain_cpu(const Entry *entry, const Scheduler *scheduler)
{
    const Task *task = &entry->own.task;
    NodeState *node = task->node;
    const DemandSum *sum = &node->sums[task->is_background];
    double risk = constraints_risk(scheduler_cluster(scheduler), node, task);
    double busy = sum->mean - sum->foreign,
           others = fmax(0, node->others + sum->foreign - task->limits->leave_cpus);
    g_autofree char *neighbour = node->terms ? g_strdup("") : neighbours_describe(entry->group);
    g_autoptr(GString) limit = g_string_new(units_share(entry->group->batch->risk).text);
    if (task->verdict.limit < 0.9 * entry->group->batch->risk)
        g_string_append_printf(limit, ", tightened to %s after recent overload",
                               units_share(task->verdict.limit).text);
    return g_strdup_printf(
        "starting it now would raise the overload risk to %s (limit %s): it is expected to use %s "
        "of %s, while running jobs use %s and other work %s%s",
        units_share(risk).text, limit->str, units_cores(task_cores(task)).text,
        units_named_cores(node_cores(node, task->limits)).text, units_cores(busy).text,
        units_cores(others).text, neighbour);
}

static char *explain_reservation(Verdict verdict)
{
    g_autofree char *own =
        isfinite(verdict.value)
            ? g_strdup_printf("is expected to run for %s", units_duration(verdict.value).text)
            : g_strdup("has no known run time or --limit");
    return g_strdup_printf("it could delay job %" G_GINT64_FORMAT
                           ", which holds the reservation; this job %s",
                           verdict.subject, own);
}

static char *explain_memory(const Task *task)
{
    Verdict verdict = task->verdict;
    g_autofree char *left = verdict.limit < 0.9 * verdict.value
                                ? g_strdup_printf("only %s", units_size(verdict.limit).text)
                                : g_strdup("a little less");
    if (!task->memory.is_known && !node_has_slot(task->node, task))
        return g_strdup_printf(
            "no like job has shown how much memory it needs, so it counts as its share of "
            "one job a core, %s, and %s is left; --mem would say",
            units_size(verdict.value).text, left);
    return g_strdup_printf("%s %s of memory, and %s is left beside what running jobs may need",
                           verdict.value > task->memory.bound && !node_has_slot(task->node, task)
                               ? "going beyond one job a core takes a reserve of"
                               : "it may need",
                           units_size(verdict.value).text, left);
}

static char *explain_resource(const Queue *queue, const Entry *entry, const Allocation *where)
{
    const Group *group = entry->group;
    Verdict verdict = entry->own.task.verdict;
    if (verdict.subject == RESOURCE_MEMORY)
        return explain_memory(&entry->own.task);
    if (verdict.subject == RESOURCE_PROCESSES)
        return g_strdup_printf(
            "it may need %.0f processes and threads, and `ulimit -u` or pids.max "
            "leaves %.0f beside what running jobs may need",
            ceil(verdict.value), floor(verdict.limit));
    return g_strdup_printf("it needs %.4g %s, and %.4g of %d are free%s", verdict.value,
                           (const char *)queue->resource_names->pdata[verdict.subject],
                           verdict.limit, resources_units(group, where, (guint)verdict.subject),
                           verdict.value < 1 ? " in one unit" : "");
}

static const char *jobs_are(double count)
{
    return count == 1 ? "job is" : "jobs are";
}

static char *explain_terms(const Task *task)
{
    Verdict verdict = task->verdict;
    if (verdict.hold == HOLD_TOO_SMALL)
        return g_strdup_printf("it may need %s of memory, and the allocation has %s",
                               units_size(verdict.value).text, units_size(verdict.limit).text);
    if (isnan(task->length))
        return g_strdup_printf("nothing says how long it runs, and the allocation ends in %s",
                               units_duration(verdict.limit).text);
    return g_strdup_printf("it may run for %s, and the allocation ends in %s",
                           units_duration(verdict.value).text, units_duration(verdict.limit).text);
}

static char *explain_hold(const Queue *queue, const Entry *entry, const Allocation *where)
{
    Verdict verdict = entry->own.task.verdict;
    double value = verdict.value, limit = verdict.limit;
    switch (verdict.hold) {
    case HOLD_NONE:
    case HOLD_FULL:
    case HOLD_NO_NODE:
        break;
    case HOLD_CPU:
        return explain_cpu(entry, where ? where->scheduler : queue->scheduler);
    case HOLD_TIME_LEFT:
    case HOLD_TOO_SMALL:
        return explain_terms(&entry->own.task);
    case HOLD_CONTENTION:
        return g_strdup_printf("it would take the load to %s cores, and above %s jobs have been "
                               "slowed by waiting for a core",
                               units_cores(value).text, units_cores(limit).text);
    case HOLD_COHORT:
        return g_strdup_printf("like jobs may turn busy together, and with this one they would "
                               "need %s of the %s that are free for them",
                               units_cores(value).text, units_named_cores(fmax(limit, 0)).text);
    case HOLD_MEMORY_PRESSURE:
        return g_strdup_printf("the machine is short of memory: work stalls on it %s of the time "
                               "(limit %s)",
                               units_share(value).text, units_share(limit).text);
    case HOLD_RESOURCE:
        return explain_resource(queue, entry, where);
    case HOLD_RESERVATION:
        return explain_reservation(verdict);
    case HOLD_RAMP:
        return g_strdup_printf("%.0f like %s running, and brim has yet to see whether more "
                               "at once get more done",
                               value, jobs_are(value));
    case HOLD_SLOWDOWN:
        return g_strdup_printf("%.0f like %s running, and with more than %.0f at once they "
                               "got no more done",
                               value, jobs_are(value), limit);
    case HOLD_FAILURES:
        return g_strdup_printf(
            "%.0f like %s running, and some failed when more than %.0f ran at once", value,
            jobs_are(value), limit);
    case HOLD_PAUSED:
        return g_strdup_printf("jobs that brim has paused go on first, and there %s %.0f",
                               value > 1 ? "are" : "is", value);
    case HOLD_DISK:
        return g_strdup_printf("it is bound by the disk, as are %.0f running jobs (limit %.0f)",
                               value, limit);
    case HOLD_CEILING:
        return g_strdup_printf("%.0f %s running, and %s is %.0f", value, jobs_are(value),
                               entry->group->batch->is_exact ? "-j" : "--max-jobs", limit);
    case HOLD_DELAY:
        return g_strdup_printf("the latest job started %s ago, and --delay is %s",
                               units_duration(value).text, units_duration(limit).text);
    case HOLD_RIVAL:
        return g_strdup_printf("another brim is waiting too, and this job would take this one to "
                               "%s cores (its share is %s)",
                               units_cores(value).text, units_cores(limit).text);
    }
    return g_strdup("it is about to start");
}

static char *explain_requests(const Broker *broker)
{
    const AllocationState *first = NULL;
    guint count = 0;
    for (guint i = 0; i < broker->allocations->len; i++) {
        const AllocationState *state = &((const Allocation *)broker->allocations->pdata[i])->state;
        count += state->stage < ALLOCATION_READY;
        first = !first && state->stage < ALLOCATION_READY ? state : first;
    }
    if (!first)
        return g_strdup(broker->trouble);
    GString *text = g_string_new("");
    g_string_printf(text, "Slurm has yet to grant %u allocation%s", count, count == 1 ? "" : "s");
    if (first->slurm_job)
        g_string_append_printf(text, " (job %" G_GINT64_FORMAT "%s%s)", first->slurm_job,
                               first->text ? ": " : "", first->text ? first->text : "");
    else if (first->text || broker->trouble)
        g_string_append_printf(text, " (%s)", first->text ? first->text : broker->trouble);
    return g_string_free(text, false);
}

char *explain_entry(Entry *entry)
{
    const Group *group = entry->group;
    Broker *broker = group->broker;
    if (!(broker && broker->channel) && !spawners_choose(group))
        return spawners_explain(group);
    if (!batch_is_on_slurm(group->batch))
        return explain_hold(group->queue, entry, NULL);
    g_autofree char *requests = broker ? explain_requests(broker) : NULL;
    const Allocation *where = broker ? placing_judge(broker, entry) : NULL;
    if (!where)
        return g_strdup(requests ? requests : "brim is about to ask Slurm for an allocation");
    g_autofree char *hold = explain_hold(group->queue, entry, where);
    return g_strdup_printf("on %s, %s%s%s", where->state.node, hold, requests ? "; " : "",
                           requests ? requests : "");
}

void explain_judge_all(Queue *queue)
{
    if (!queue->trouble && lanes_refresh(queue))
        candidates_judge(queue, LOOK_ALL);
}

/* The entry of a job, or for id 0 the first of a lane. */
static Entry *find_entry(const Queue *queue, int64_t lane, int64_t id)
{
    g_autoptr(GPtrArray) entries = lanes_entries(queue);
    for (guint i = 0; i < entries->len; i++) {
        Entry *entry = entries->pdata[i];
        if (entry->job->lane == lane && (!id || entry->job->id == id))
            return entry;
    }
    return NULL;
}

char *explain_lane(Queue *queue, int64_t lane)
{
    if (queue->paused || queue->trouble)
        return queue->paused ? explain_queue_pause(queue) : g_strdup(queue->trouble);
    Group *run = g_hash_table_lookup(queue->groups, &lane);
    char *held = run ? named_group_explain(run, false) : NULL;
    if (held)
        return held;
    if (!lanes_refresh(queue))
        return NULL;
    candidates_judge(queue, LOOK_FIRST);
    Entry *first = find_entry(queue, lane, 0);
    return first && (first->own.task.verdict.hold || first->group->broker ||
                     !spawners_choose(first->group))
               ? explain_entry(first)
               : NULL;
}

static char *explain_blocked(Queue *queue, const Job *job)
{
    g_autoptr(GArray) needs = store_needs_of(queue->store, job->id);
    bool has_batch = needs->len && g_array_index(needs, int64_t, 0) < 0;
    GString *text = g_string_new("it runs after");
    g_string_append(text, has_batch ? "" : needs->len == 1 ? " job" : " jobs");
    for (guint i = 0; i < MIN(needs->len, MOST_NEEDS_NAMED); i++) {
        int64_t need = g_array_index(needs, int64_t, i);
        g_string_append_printf(text, " %s%" G_GINT64_FORMAT ",", need < 0 ? "b" : "", ABS(need));
    }
    if (needs->len > MOST_NEEDS_NAMED)
        g_string_append_printf(text, " and %u more,", needs->len - MOST_NEEDS_NAMED);
    g_string_append_printf(text, " which %s not ended", needs->len == 1 ? "has" : "have");
    return g_string_free(text, false);
}

static char *explain_far_back(Queue *queue, const Job *job)
{
    g_autofree char *first = explain_lane(queue, job->lane);
    int64_t ahead = store_count_ready_before(queue->store, job);
    return g_strdup_printf("%" G_GINT64_FORMAT " %s ahead of it%s%s", ahead,
                           jobs_are((double)ahead), first ? "; for the first, " : "",
                           first ? first : "");
}

static char *explain_end(const Job *job)
{
    GString *text = g_string_new("it ");
    g_string_append(text, job_state_verb((JobState)job->state));
    if (job->state == JOB_FAILED && job->exit != JOB_NO_EXIT)
        g_string_append_printf(text, " with exit status %d", (int)job->exit);
    if (job->reason)
        g_string_append_printf(text, ": %s", job->reason);
    return g_string_free(text, false);
}

static char *explain_pause(const Task *task)
{
    bool lacks_memory = task->paused_for == HOLD_RESOURCE;
    if (task->is_background)
        return g_strdup_printf("it is a background job, paused while other work needs the %s",
                               lacks_memory ? "memory" : "CPU");
    return g_strdup(
        lacks_memory
            ? "it is paused until older jobs have left room for its growing memory"
            : "it is paused, because jobs turned busy together and older ones fill the cores");
}

static char *explain_named_group(Queue *queue, const Job *job)
{
    g_autoptr(Group) group =
        g_hash_table_size(queue->named_groups) ? group_get(queue, job->batch) : NULL;
    return group ? named_group_explain(group, job->state == JOB_RUNNING) : NULL;
}

/* NULL for a job that is ready, and too far back to have been judged. */
static char *explain(Queue *queue, const Job *job)
{
    const Group *group = g_hash_table_lookup(queue->groups, &job->batch);
    const Active *active = active_find(queue, job->id);
    if (job_has_ended(job))
        return explain_end(job);
    if (job->cancelling)
        return g_strdup("it has been cancelled, and its processes are ending");
    if (queue->paused && !(queue->draining && active))
        return explain_queue_pause(queue);
    const Exec *exec = execs_find(queue, job->id);
    if (exec && (exec->is_set_aside || exec->is_suspended))
        return g_strdup("its `brim exec` is stopped, as by Ctrl-Z");
    if (job->paused)
        return g_strdup_printf("it is paused; `brim resume %" G_GINT64_FORMAT "` lifts that",
                               job->id);
    if (group && group->run && (group->run->suspended || (!active && group->run->halted)))
        return g_strdup(group->run->suspended ? "its run is suspended" : "its run is ending");
    char *held = job->blocked || job->retry_at > 0 ? NULL : explain_named_group(queue, job);
    if (held)
        return held;
    if (active && active->own.task.state == TASK_PAUSED)
        return explain_pause(&active->own.task);
    if (active && active_waits_for_room(active))
        return g_strdup("the disk is full, so it waits for room to store its output");
    if (active && active->inner)
        return g_strdup("it is running, and the commands that it has started count in its place");
    if (active && active->own.task.gives_way)
        return g_strdup("it is running, on the CPU time that other work leaves");
    if (active)
        return g_strconcat("nothing holds it: it is running", job->node ? " on " : NULL, job->node,
                           NULL);
    if (job->retry_at > 0 && job->tries)
        return backoff_explain(job);
    if (job->retry_at > clock_unix())
        return g_strdup_printf("its time of --at comes in %s",
                               units_duration(job->retry_at - clock_unix()).text);
    if (job->blocked)
        return explain_blocked(queue, job);
    if (queue->trouble)
        return g_strdup_printf("no job can start: %s", queue->trouble);
    Entry *entry = find_entry(queue, job->lane, job->id);
    return entry ? explain_entry(entry) : NULL;
}

char *explain_job(Queue *queue, const Job *job)
{
    if (job->state == JOB_QUEUED && !job->blocked && !job->paused && !queue->paused)
        explain_judge_all(queue);
    char *why = explain(queue, job);
    return why ? why : explain_far_back(queue, job);
}

char *explain_judged_job(Queue *queue, const Job *job)
{
    char *why = explain(queue, job);
    return why ? why : g_strdup("other jobs are ahead of it");
}
