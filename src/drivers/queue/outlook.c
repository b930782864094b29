#include "drivers/queue/outlook.h"

#include <math.h>

#include "core/runtime/spread.h"
#include "core/sched/concurrency.h"
#include "core/sched/constraints.h"
#include "core/sched/plan.h"
#include "drivers/queue/explain.h"
#include "drivers/queue/group.h"
#include "drivers/queue/job_task.h"
#include "drivers/queue/ledger.h"
#include "drivers/queue/named_groups.h"
#include "drivers/queue/neighbours.h"
#include "drivers/queue/pace.h"
#include "io/host/clock.h"
#include "io/store/dependencies.h"
#include "io/store/jobs.h"

/* Jobs of each lane that are planned one by one. Those behind them follow at the same pace.
 * Planning so many takes a few hundredths of a second, and a run asks several times a second. */
#define LISTING_HORIZON 1000
#define RUN_HORIZON 300

typedef struct {
    int64_t id;
    int64_t lane;
    double start[LEANS]; /* seconds from now */
    double end[LEANS];
    double cores;
    double memory;
    Basis basis;
} Expectation;

/* A ready job beyond the horizon. */
typedef struct {
    int64_t id;
    int64_t behind; /* how many places behind the last planned job of its lane */
} FarJob;

typedef struct {
    int64_t key;
    Pace paces[LEANS];
    GArray *jobs; /* FarJob, by id */
} FarLane;

struct Outlook {
    Queue *queue;
    double now;
    GArray *expectations;
    GArray *plans[LEANS]; /* Planned, in step with the first expectations */
    GArray *lanes;        /* keys */
    GHashTable *by_id;
    GHashTable *far_lanes; /* FarLane by key, once one of its far jobs is asked about */
    Group *first;          /* of the planned jobs. Watched processes count as it sees them */
};

static double share_of_cpu(const Group *group, const Forecast *forecast)
{
    double cores = 0;
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++) {
        const Mixture *mixture = &forecast->cores[horizon];
        cores = fmax(cores, mixture_mean(mixture) + sqrt(mixture_variance(mixture)) / 2);
    }
    return fmin(1, cores / fmax(node_capacity(group->zone->node, &group->limits), 0.1));
}

/* stretch becomes the factor by which the job is slowed, where it shares cores with its like. */
static double share_of_machine(const Group *group, const Task *task, double *stretch)
{
    const NodeState *node = task->node;
    double room = fmax(task_memory_room(task), 1),
           slot = task_slots(task) / node_slots_for(node, task);
    double cpu = task->state > TASK_RUNNING ? 0 : share_of_cpu(group, &task->forecast);
    double memory = fmax(task->memory.mean / room, fmin(task->memory.bound / room, slot));
    double filled = constraints_filled_tasks(node, task);
    double company =
        fmin(filled, group->run ? (double)group->run->unfinished : node->sums[0].own + 1);
    *stretch = fmax(1, fmin(company, 1 / memory) * task->demand.mean / node->cores);
    return fmin(1, fmax(filled > 0 ? fmin(cpu, 1 / filled) : cpu, memory));
}

static void estimate_waiting(JobTask *estimate, Group *group, const Job *job, size_t backlog)
{
    job_task_init(estimate, group, job);
    estimate->task.backlog = backlog;
    neighbours_apply(group->queue);
    scheduler_estimate(group->queue->scheduler, clock_steady(), &estimate->task);
    task_clear(&estimate->task);
}

static double share_of_lane(const Group *group, Verdict limit, int lean)
{
    /* A limit that is only untried will rise, by an amount that nobody knows yet. */
    const double ramp[LEANS] = {INFINITY, 8, 1};
    double jobs = group->limits.is_exact ? INFINITY
                                         : limit.limit * (limit.hold == HOLD_RAMP ? ramp[lean] : 1);
    if (group->named && group->named->limit)
        jobs = fmin(jobs, (double)group->named->limit);
    double share = 1 / fmin(jobs, group->limits.max_tasks);
    for (size_t kind = 0; kind < RESOURCE_KINDS; kind++)
        if (group->wanted[kind] > 0)
            share = fmax(share, group->wanted[kind] / group->existing[kind]);
    return share;
}

static size_t lane_index(Outlook *outlook, int64_t key)
{
    size_t index = 0;
    while (index < outlook->lanes->len && g_array_index(outlook->lanes, int64_t, index) != key)
        index++;
    if (index == outlook->lanes->len)
        g_array_append_val(outlook->lanes, key);
    return index;
}

static Expectation expectation_of(const Job *job, const JobTask *estimate)
{
    const Forecast *forecast = &estimate->task.forecast;
    return (Expectation){.id = job->id,
                         .lane = job->lane,
                         .start = {NAN, NAN, NAN},
                         .end = {NAN, NAN, NAN},
                         .cores = estimate->task.demand.mean,
                         .memory =
                             estimate->task.memory.is_known ? estimate->task.memory.bound : NAN,
                         .basis = {forecast->basis, forecast->match_level, forecast->like_jobs}};
}

static void add_job(Outlook *outlook, Group *group, const Job *job, const Active *own,
                    double waiting)
{
    JobTask fresh;
    if (!own)
        estimate_waiting(&fresh, group, job, (size_t)waiting);
    const JobTask *estimate = own ? &own->own : &fresh;
    const Task *task = &estimate->task;
    Duration duration = pace_duration(group, estimate);
    ConcurrencyLimit like =
        concurrency_of(scheduler_cluster(outlook->queue->scheduler), task->node, task);
    Verdict limit = concurrency_limit(&like);
    Expectation expectation = expectation_of(job, estimate);
    g_array_append_val(outlook->expectations, expectation);
    outlook->first = outlook->first ? outlook->first : group_ref(group);
    double stretch, share = share_of_machine(group, task, &stretch);
    for (int lean = LOW; lean < LEANS; lean++) {
        double seconds = own ? pace_seconds_left(&duration, estimate, lean)
                             : pace_seconds_in_sum(&duration, lean, waiting);
        seconds = fmin(stretch * seconds, group->batch->limit - task->age);
        /* A job keeps the next from starting for --delay, even if it ends sooner. */
        double delay = group->batch->delay;
        seconds = !own && seconds < delay ? delay : seconds;
        Planned planned = {.seconds = own && own->is_stopped ? NAN : seconds,
                           .share = own && group->batch->background ? 0 : share,
                           .lane_share =
                               fmax(share_of_lane(group, limit, lean), own ? 0 : delay / seconds),
                           .lane = lane_index(outlook, job->lane),
                           .running = own != NULL};
        g_array_append_val(outlook->plans[lean], planned);
    }
}

static const Broker *broker_of_lane(const Queue *queue, int64_t lane)
{
    for (guint i = 0; i < queue->brokers->len; i++)
        if (batch_lane(((const Broker *)queue->brokers->pdata[i])->group->batch) == lane)
            return queue->brokers->pdata[i];
    return NULL;
}

static void add_waiting(Outlook *outlook, int64_t lane, int64_t horizon)
{
    if (broker_of_lane(outlook->queue, lane))
        return;
    g_autoptr(GPtrArray) jobs = store_ready_jobs(outlook->queue->store, lane, horizon);
    for (guint i = 0; i < jobs->len; i++) {
        const Job *job = ledger_latest(outlook->queue, jobs->pdata[i]);
        g_autoptr(Group) group = group_get(outlook->queue, job->batch);
        if (group && batch_is_on_slurm(group->batch))
            return;
        if (group && job->state == JOB_QUEUED && !named_group_is_closed(group) &&
            !(group->run && group->run->halted))
            add_job(outlook, group, job, NULL, jobs->len);
    }
}

static void plan_with_neighbours(const Outlook *outlook, int lean)
{
    GArray *plan = outlook->plans[lean];
    guint jobs = plan->len;
    for (guint i = 0; outlook->first && i < outlook->queue->neighbours->len; i++) {
        const Neighbour *neighbour = neighbours_at(outlook->queue, outlook->first->zone, i);
        if (!neighbour)
            continue;
        const double seconds[LEANS] = {neighbour->seconds.low, neighbour->seconds.middle,
                                       neighbour->seconds.high};
        Planned planned = {seconds[lean], share_of_cpu(outlook->first, &neighbour->forecast),
                           .foreign = true};
        g_array_append_val(plan, planned);
    }
    plan_starts((Planned *)plan->data, plan->len, outlook->lanes->len);
    g_array_set_size(plan, jobs);
}

static void far_lane_destroy(void *lane)
{
    g_array_unref(((FarLane *)lane)->jobs);
    g_free(lane);
}

static Outlook *plan(Queue *queue, int64_t horizon)
{
    scheduler_refresh(queue->scheduler, clock_steady());
    Outlook *outlook = g_new(Outlook, 1);
    *outlook = (Outlook){
        .queue = queue,
        .now = clock_unix(),
        .expectations = g_array_new(false, false, sizeof(Expectation)),
        .lanes = g_array_new(false, false, sizeof(int64_t)),
        .by_id = g_hash_table_new(NULL, NULL),
        .far_lanes = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, far_lane_destroy)};
    for (int lean = LOW; lean < LEANS; lean++)
        outlook->plans[lean] = g_array_new(false, false, sizeof(Planned));
    for (guint i = 0; i < queue->actives->len; i++) {
        const Active *active = queue->actives->pdata[i];
        add_job(outlook, active->group, active->job, active, 0);
    }
    g_autoptr(GArray) lanes = store_ready_lanes(queue->store);
    for (guint i = 0; i < lanes->len && !queue->paused; i++)
        add_waiting(outlook, g_array_index(lanes, int64_t, i), horizon);
    for (int lean = LOW; lean < LEANS; lean++) {
        plan_with_neighbours(outlook, lean);
        const Planned *jobs = (const Planned *)outlook->plans[lean]->data;
        for (guint i = 0; i < outlook->plans[lean]->len; i++) {
            Expectation *expectation = &g_array_index(outlook->expectations, Expectation, i);
            expectation->start[lean] = jobs[i].start;
            expectation->end[lean] = jobs[i].start + jobs[i].seconds;
        }
    }
    g_clear_pointer(&outlook->first, group_unref);
    return outlook;
}

void outlook_destroy(Outlook *outlook)
{
    if (!outlook)
        return;
    for (int lean = LOW; lean < LEANS; lean++)
        g_array_unref(outlook->plans[lean]);
    g_array_unref(outlook->expectations);
    g_array_unref(outlook->lanes);
    g_hash_table_unref(outlook->far_lanes);
    g_hash_table_unref(outlook->by_id);
    g_free(outlook);
}

static double later(double a, double b)
{
    return isnan(a + b) ? NAN : fmax(a, b);
}

static Pace pace_of(const Outlook *outlook, int64_t lane, int lean)
{
    const Broker *broker = broker_of_lane(outlook->queue, lane);
    if (broker)
        return pace_of_broker(broker, lean);
    Pace pace = {0};
    for (guint i = 0; i < outlook->plans[lean]->len; i++) {
        const Expectation *expectation = &g_array_index(outlook->expectations, Expectation, i);
        if (expectation->lane != lane)
            continue;
        pace.first_start = pace.jobs++ > 0 ? pace.first_start : expectation->start[lean];
        pace.last_start = later(pace.last_start, expectation->start[lean]);
        pace.last_end = later(pace.last_end, expectation->end[lean]);
    }
    return pace;
}

void outlook_of_run(const Group *group, RunView *view)
{
    Outlook *outlook = group->broker ? NULL : plan(group->queue, RUN_HORIZON);
    double left[LEANS];
    for (int lean = LOW; lean < LEANS; lean++) {
        Pace pace = outlook ? pace_of(outlook, group->batch->id, lean)
                            : pace_of_broker(group->broker, lean);
        double behind = group->run->halted ? 0 : (double)group->run->unfinished - pace.jobs;
        left[lean] = pace.last_end + pace_delay(pace, behind);
    }
    view->left = left[MIDDLE];
    view->left_low = left[LOW];
    view->left_high = left[HIGH];
    outlook_destroy(outlook);
}

static const Expectation *find(const Outlook *outlook, int64_t id)
{
    size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(outlook->by_id, GSIZE_TO_POINTER(id)));
    return place ? &g_array_index(outlook->expectations, Expectation, place - 1) : NULL;
}

static void index_from(Outlook *outlook, guint first)
{
    for (guint i = first; i < outlook->expectations->len; i++)
        g_hash_table_insert(
            outlook->by_id,
            GSIZE_TO_POINTER(g_array_index(outlook->expectations, Expectation, i).id),
            GSIZE_TO_POINTER(i + 1));
}

static int by_id(const void *a, const void *b)
{
    int64_t left = ((const FarJob *)a)->id, right = ((const FarJob *)b)->id;
    return (left > right) - (left < right);
}

static const FarLane *far_lane(Outlook *outlook, int64_t key)
{
    FarLane *lane = g_hash_table_lookup(outlook->far_lanes, &key);
    if (lane)
        return lane;
    g_autoptr(GArray) ids = store_ready_ids(outlook->queue->store, key);
    lane = g_new(FarLane, 1);
    *lane = (FarLane){key, .jobs = g_array_sized_new(false, false, sizeof(FarJob), ids->len)};
    for (int lean = LOW; lean < LEANS; lean++)
        lane->paces[lean] = pace_of(outlook, key, lean);
    bool is_sorted = true;
    guint planned = broker_of_lane(outlook->queue, key) ? 0 : LISTING_HORIZON;
    for (guint i = planned; i < ids->len; i++) {
        FarJob job = {g_array_index(ids, int64_t, i), i + 1 - planned};
        is_sorted &= !i || job.id > g_array_index(ids, int64_t, i - 1);
        g_array_append_val(lane->jobs, job);
    }
    if (!is_sorted)
        g_array_sort(lane->jobs, by_id);
    g_hash_table_insert(outlook->far_lanes, &lane->key, lane);
    return lane;
}

static Expectation expect_on_node(const Active *active)
{
    Expectation expectation = expectation_of(active->job, &active->own);
    Duration duration = pace_duration(active->group, &active->own);
    for (int lean = LOW; lean < LEANS && !active->is_stopped; lean++)
        expectation.end[lean] =
            pace_seconds_left(&duration, &active->own, lean) / active->allocation->terms.speed;
    return expectation;
}

/* Its id is 0 if the job is neither planned nor ready. */
static Expectation expect(Outlook *outlook, const Job *job)
{
    const Active *active = active_find(outlook->queue, job->id);
    if (active && active->allocation)
        return expect_on_node(active);
    const Expectation *planned = find(outlook, job->id);
    if (planned || job->state != JOB_QUEUED || job->blocked || job->paused ||
        outlook->queue->paused)
        return planned ? *planned : (Expectation){0};
    const FarLane *lane = far_lane(outlook, job->lane);
    guint place;
    if (!g_array_binary_search(lane->jobs, &(FarJob){.id = job->id}, by_id, &place))
        return (Expectation){0};
    Expectation expectation = {.id = job->id, .cores = NAN, .memory = NAN};
    for (int lean = LOW; lean < LEANS; lean++) {
        Pace pace = lane->paces[lean];
        double delay = pace_delay(pace, (double)g_array_index(lane->jobs, FarJob, place).behind);
        expectation.start[lean] = pace.last_start + delay;
        expectation.end[lean] = pace.last_end + delay;
    }
    return expectation;
}

/* It is taken to start when the last of the jobs that it needs ends. */
static void add_blocked_job(Outlook *outlook, const Job *job)
{
    g_autoptr(Group) group = group_get(outlook->queue, job->batch);
    if (!group || job->paused || batch_is_on_slurm(group->batch))
        return;
    g_autoptr(GArray) needs = store_needs_of(outlook->queue->store, job->id);
    JobTask estimate;
    estimate_waiting(&estimate, group, job, 1);
    Expectation expectation = expectation_of(job, &estimate);
    double starts[LEANS] = {0};
    for (guint i = 0; i < needs->len; i++) {
        int64_t id = g_array_index(needs, int64_t, i);
        /* A batch is taken to end with the last of its jobs to start. */
        g_autoptr(Job) stored =
            ledger_job(outlook->queue, id > 0 ? id
                                              : store_last_job_of(outlook->queue->store, -id,
                                                                  STATES_ALL & ~STATES_ENDED));
        Expectation needed = stored ? expect(outlook, stored) : (Expectation){0};
        for (int lean = LOW; lean < LEANS; lean++)
            starts[lean] = later(starts[lean], needed.id ? needed.end[lean] : NAN);
    }
    for (int lean = LOW; lean < LEANS; lean++) {
        double start = expectation.start[lean] = later(starts[lean], job->retry_at - outlook->now);
        expectation.end[lean] =
            start + fmin(pace_seconds_in_sum(&estimate.duration, lean, 1), group->batch->limit);
    }
    g_array_append_val(outlook->expectations, expectation);
    index_from(outlook, outlook->expectations->len - 1);
}

Outlook *outlook_new(Queue *queue)
{
    Outlook *outlook = plan(queue, LISTING_HORIZON);
    index_from(outlook, 0);
    g_autoptr(GPtrArray) blocked = store_blocked_jobs(queue->store, LISTING_HORIZON);
    for (guint i = 0; i < blocked->len; i++)
        add_blocked_job(outlook, blocked->pdata[i]);
    return outlook;
}

void outlook_fill(Outlook *outlook, const Job *job, JobView *view)
{
    const Expectation found = expect(outlook, job), *expectation = &found;
    if (!found.id && job->retry_at > outlook->now && !job->blocked && !job->paused)
        view->predicted_start = job->retry_at;
    if (!found.id)
        return;
    view->predicted_start = isnan(view->started) ? outlook->now + expectation->start[MIDDLE] : NAN;
    view->predicted_end = outlook->now + expectation->end[MIDDLE];
    view->predicted_end_low = outlook->now + expectation->end[LOW];
    view->predicted_end_high = outlook->now + expectation->end[HIGH];
    view->predicted_cores = expectation->cores;
    view->predicted_memory = expectation->memory;
    view->basis = isnan(expectation->cores) ? g_strdup("the pace of the jobs before it")
                                            : explain_basis(expectation->basis);
}
