#include "drivers/queue/provisioning.h"

#include "core/sched/provision.h"
#include "drivers/queue/allocation.h"
#include "drivers/queue/explain.h"
#include "drivers/queue/group.h"
#include "drivers/queue/job_task.h"
#include "drivers/queue/lanes.h"
#include "drivers/queue/node_costs.h"
#include "drivers/queue/placing.h"
#include "drivers/queue/resources.h"
#include "drivers/queue/runs.h"
#include "drivers/queue/timers.h"
#include "io/host/clock.h"
#include "io/store/jobs.h"

/* Requests that Slurm has yet to answer. The first goes alone, as does each after a failure. So
 * many more than the batch holds may wait in its queue. Both are judgements: sites limit that
 * number. */
#define MOST_UNANSWERED 8
#define MOST_QUEUED 16
/* Seconds for which requests wait after a failure, which double from the first to the second. The
 * second is what sites commonly ask of programs that poll. */
#define SHORTEST_REST 2.0
#define LONGEST_REST 60.0
/* The waiting jobs are counted and estimated at most once in so many seconds. A judgement: that
 * takes some milliseconds. */
#define PLAN_SECONDS 0.5

/* As a job would be estimated on a node of the partition. */
static void add_needs(Queue *queue, const Batch *batch, const Job *job, double speed,
                      JobNeeds *needs)
{
    Group group = {.queue = queue, .batch = (Batch *)batch};
    resources_parse(queue, batch->resources, group.wanted, group.existing);
    g_autoptr(GHashTable) no_costs = g_hash_table_new(g_str_hash, g_str_equal);
    Broker broker = {&group, .costs = no_costs};
    Allocation *model = allocation_new(&broker, (AllocationState){.given = batch->slurm.most});
    allocation_open(model);
    JobTask own;
    job_task_init(&own, &group, job);
    allocation_offer(model, &own);
    scheduler_estimate(model->scheduler, clock_steady(), &own.task);
    job_needs_add(needs, &own.task, &own.duration, resources_gpus(&group), speed);
    task_clear(&own.task);
    allocation_destroy(model);
}

static Shortage shortage_of(const Batch *batch, JobNeeds needs, double waiting)
{
    double most = batch->max_jobs > 0 && !batch->is_exact ? (double)batch->max_jobs : INFINITY;
    return (Shortage){&batch->slurm, needs, waiting,
                      .most_jobs = fmin(most, ceil(needs.seconds / batch->delay)),
                      .node_jobs = batch->is_exact ? (double)batch->max_jobs : 0};
}

/* Inside an allocation, makes the request one for the cheapest node that is not in use. */
static bool choose_node(GHashTable *used, GHashTable *costs, const SlurmTarget *target,
                        AllocationState *request)
{
    double least = NAN;
    for (char **word = target->nodes; *word; word++) {
        const char *cores = strrchr(*word, '=');
        g_autofree char *name = g_strndup(*word, cores ? (size_t)(cores - *word) : 0);
        const NodeCost *known = g_hash_table_lookup(costs, name);
        double cost = known ? known->cost : INFINITY;
        if (!cores || g_hash_table_contains(used, name) || cost >= least)
            continue;
        least = cost;
        g_free(request->node);
        request->node = g_steal_pointer(&name);
        request->asked = (AllocationSize){g_ascii_strtod(cores + 1, NULL), NAN, NAN, NAN};
    }
    if (request->node)
        g_hash_table_add(used, g_strdup(request->node));
    return request->node != NULL;
}

/* Counts the request in the shortage. False if there is no use for one. */
static bool next_request(Shortage *shortage, GHashTable *used, GHashTable *costs,
                         AllocationState *request)
{
    request->jobs = provision_next(shortage, &request->asked);
    if (!(request->jobs > 0) ||
        (shortage->target->nodes && !choose_node(used, costs, shortage->target, request)))
        return false;
    shortage->coming += request->jobs;
    shortage->allocations++;
    return true;
}

bool queue_plan(Queue *queue, const Batch *batch, NewJobs jobs, int64_t count, RequestSink sink,
                void *data, GError **error)
{
    if (!group_batch_is_sound(batch) || !batch_is_on_slurm(batch))
        return error_set(error, ERROR_USAGE, "the request makes no sense");
    g_autoptr(GHashTable) costs = node_costs_read(&batch->slurm, error);
    if (!costs)
        return false;
    JobNeeds needs = {0};
    double speed = node_costs_least_speed(costs);
    for (Job *job; (job = jobs.source(jobs.data)); job_unref(job))
        add_needs(queue, batch, job, speed, &needs);
    Shortage shortage = shortage_of(batch, needs, (double)count);
    g_autoptr(GHashTable) used = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (AllocationState request = {0}; next_request(&shortage, used, costs, &request);) {
        sink(&request, data);
        g_clear_pointer(&request.node, g_free);
    }
    dispatch_soon(queue);
    return true;
}

void provisioning_count(Broker *broker)
{
    const Group *group = broker->group;
    if (group->run) {
        broker->waiting = (double)(group->run->unfinished - group->run->running);
    } else if (clock_steady() >= broker->counted_at + PLAN_SECONDS) {
        broker->waiting = (double)store_count_jobs_of(group->queue->store, group->batch->id,
                                                      JOB_QUEUED, JOB_QUEUED);
        broker->counted_at = clock_steady();
    }
}

/* False if no further request may be made now. */
static bool survey(const Broker *broker, Shortage *shortage, double *room)
{
    double unanswered = 0, queued = 0;
    for (guint i = 0; i < broker->allocations->len; i++) {
        const Allocation *allocation = broker->allocations->pdata[i];
        const AllocationState *state = &allocation->state;
        shortage->allocations++;
        unanswered += state->stage == ALLOCATION_ASKED;
        queued += state->stage == ALLOCATION_QUEUED;
        if (allocation->is_released || state->stage > ALLOCATION_READY)
            continue;
        if (state->stage < ALLOCATION_READY)
            shortage->coming += state->jobs;
        else if (allocation->has_news && !allocation->has_run_job)
            shortage->coming += fmax(state->jobs, 1);
        else if (!allocation_is_outgrown(allocation))
            shortage->running += allocation->actives->len;
        /* Another node would wait for --delay too, and those of one allocation end together. */
        if (allocation->hold == HOLD_DELAY ||
            (allocation->hold == HOLD_TIME_LEFT && shortage->target->nodes))
            return false;
    }
    double answered = broker->failures ? 0 : shortage->allocations - unanswered;
    *room = fmin(CLAMP(answered, 1, MOST_UNANSWERED) - unanswered,
                 MOST_QUEUED + broker->ready - queued - unanswered);
    return *room >= 1 && shortage->allocations < (double)shortage->target->max_nodes;
}

static int64_t first_id(const GPtrArray *entries)
{
    return ((const Entry *)entries->pdata[0])->job->id;
}

static void ask(Broker *broker, const GPtrArray *entries)
{
    const Group *group = broker->group;
    const Batch *batch = group->batch;
    Shortage surveyed = {.target = &batch->slurm};
    double room, now = clock_steady();
    if (now < broker->rests_until || !survey(broker, &surveyed, &room))
        return;
    if (now >= broker->planned_at + PLAN_SECONDS || !broker->running) {
        broker->needs = (JobNeeds){0};
        for (guint i = 0; i < entries->len; i++)
            add_needs(group->queue, batch, ((const Entry *)entries->pdata[i])->job,
                      broker->least_speed, &broker->needs);
        broker->planned_at = now;
        broker->planned_for = first_id(entries);
    }
    Shortage shortage = shortage_of(batch, broker->needs, fmax(broker->waiting, 1));
    shortage.running = surveyed.running;
    shortage.coming = surveyed.coming;
    shortage.allocations = surveyed.allocations;
    shortage.may_grow = group->run ? group->run->awaits_input : false;
    shortage.most_jobs = fmin(shortage.most_jobs, resources_most_jobs(group));
    if (group->named && group->named->limit)
        shortage.most_jobs = fmin(shortage.most_jobs, (double)group->named->limit);
    for (int made = 0; made + 1 <= room; made++) {
        AllocationState request = {.number = broker->last_number + 1};
        if (!next_request(&shortage, broker->used_nodes, broker->costs, &request))
            return;
        broker->last_number++;
        channel_tell(broker->channel, "ask", allocation_state_fields, &request);
        Allocation *allocation = allocation_new(broker, request);
        allocation->asked_for = broker->planned_for;
        g_ptr_array_add(broker->allocations, allocation);
        g_hash_table_insert(broker->by_number, &allocation->state.number, allocation);
    }
}

void provisioning_release(Allocation *allocation)
{
    if (!allocation->is_released)
        allocation_tell(allocation, "release", 0, 0);
    allocation->is_released = true;
}

void provisioning_fail(Broker *broker, const char *words, bool is_final)
{
    g_free(broker->trouble);
    broker->trouble = g_strdup(words);
    broker->rests_until =
        clock_steady() + fmin(ldexp(SHORTEST_REST, broker->failures), LONGEST_REST);
    broker->failures = MIN(broker->failures + 1, G_MAXINT8);
    if (is_final && !broker->allocations->len && broker->group->run)
        runs_halt(broker->group, words);
}

/* Inside an allocation there is no other to be had, so a run ends when no node can take its job. */
static void halt_if_stuck(Broker *broker, Entry *first)
{
    Group *group = broker->group;
    bool is_stuck = group->run && !broker->running && broker->allocations->len;
    for (guint i = 0; is_stuck && i < broker->allocations->len; i++)
        is_stuck = allocation_is_outgrown(broker->allocations->pdata[i]);
    g_autofree char *why = is_stuck ? explain_entry(first) : NULL;
    if (why)
        runs_halt(group, why);
}

void provisioning_step(Broker *broker)
{
    const Group *group = broker->group;
    const Progress *run = group->run;
    g_autoptr(GPtrArray) entries = placing_entries(broker);
    bool is_inside = group->batch->slurm.nodes != NULL;
    bool is_over =
        !entries->len && (run ? run->halted || !(broker->waiting > 0 || run->awaits_input)
                              : !lanes_has(group->queue, batch_lane(group->batch)));
    double now = clock_steady();
    broker->wanted_at = entries->len ? now : broker->wanted_at;
    for (guint i = 0; i < broker->allocations->len; i++) {
        Allocation *allocation = broker->allocations->pdata[i];
        bool is_ready = allocation->state.stage == ALLOCATION_READY;
        double idle = now - (is_ready ? allocation->busy_at : broker->wanted_at);
        bool is_useless = entries->len && allocation_is_outgrown(allocation) && !is_inside;
        if (allocation->actives->len || allocation->is_released ||
            !(is_over || is_useless || idle > IDLE_SECONDS_DAEMON))
            continue;
        allocation->has_failed_its_job =
            is_useless && !allocation->has_run_job && allocation->asked_for == first_id(entries);
        provisioning_release(allocation);
    }
    if (entries->len)
        ask(broker, entries);
    if (entries->len && is_inside)
        halt_if_stuck(broker, entries->pdata[0]);
}
