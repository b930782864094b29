#include "drivers/queue/tracking.h"

#include <fcntl.h>
#include <glib-unix.h>

#include "drivers/queue/active.h"
#include "drivers/queue/allocation.h"
#include "drivers/queue/execs.h"
#include "drivers/queue/group.h"
#include "drivers/queue/job_task.h"
#include "drivers/queue/ledger.h"
#include "drivers/queue/memory_guard.h"
#include "drivers/queue/outcome.h"
#include "drivers/queue/runs.h"
#include "drivers/queue/spawners.h"
#include "drivers/queue/timers.h"
#include "io/host/clock.h"

void tracking_drop(Active *active)
{
    Queue *queue = active->group->queue;
    if (active->own.task.state != TASK_WAITING)
        scheduler_remove(active_scheduler(active), &active->own.task);
    task_clear(&active->own.task);
    g_hash_table_remove(queue->actives_by_id, &active->job->id);
    g_clear_handle_id(&active->watch, g_source_remove);
    meter_destroy(active->meter);
    supervised_destroy(active->supervised);
    g_ptr_array_remove(active->allocation ? active->allocation->actives : queue->actives, active);
    if (active->allocation)
        active->group->broker->running--;
    else
        active->spawner->references--;
    job_unref(active->job);
    group_unref(active->group);
    g_free(active);
}

/* A job that was cancelled says nothing of its crowd, and an exact number was not brim's choice. */
static void learn_ramp(Active *active)
{
    if (active->job->cancelling || active->group->batch->is_exact)
        return;
    Queue *queue = active->group->queue;
    RampSample sample =
        scheduler_ramp_sample(active_scheduler(active), clock_steady(), &active->own.task);
    sample.has_failed = active->own.run.outcome != RUN_COMPLETE;
    Ramp *ramp = history_ramp(queue->history, &active->own.run.signature);
    Progress *run = active->group->run;
    if (ramp_learn(ramp, sample) && run) {
        run->crowd_failures++;
        run->crowd_limit = (int64_t)ramp->ceiling;
    }
}

/* While commands ran inside it, it counted as using nothing. What is learned must have them. */
static void count_inner_commands(Active *active, const Record *record)
{
    Run *run = &active->own.run;
    run->peak_memory = fmax(active->outer_memory, record->peak_memory);
    run->profile = (Profile){0};
    profile_add(&run->profile, record->seconds, record->cpu_time / record->seconds);
}

static Sample last_sample_here(Active *active, const Record *record)
{
    HostMonitor *monitor = active->group->queue->monitor;
    monitor_add_own(monitor, active->group->zone, record->supervisor_cpu_time);
    return meter_finish(active->meter, record, active->own.task.age, monitor_wait_ratio(monitor));
}

static void learn(Active *active, const Record *record, Sample last)
{
    Queue *queue = active->group->queue;
    Run *run = &active->own.run;
    active->had_inner = active->is_outer;
    active_add_sample(active, last);
    if (active->is_outer && record->seconds > 0)
        count_inner_commands(active, record);
    run->outcome = outcome_of_run(record);
    run->ended = record->ended;
    run->cpu_time = active->job->cpu_time = record->cpu_time;
    active->job->cores = run_cores(run);
    active->job->peak_memory = run->peak_memory;
    if (queue->wattage && !active->allocation) {
        wattage_charge(queue->wattage, &active->bill, run->cpu_time, run_cores(run));
        active->job->energy = active->bill.joules;
        active->job->energy_basis = g_strdup(energy_bill_basis(&active->bill));
    }
    double company[MATCH_LEVELS] = {NAN, NAN, NAN, NAN};
    if (run->outcome == RUN_COMPLETE) {
        for (MatchLevel level = MATCH_SETTINGS; level < MATCH_LEVELS; level++)
            company[level] =
                active->own.task.company_seconds[MAX(level, MATCH_SHAPE)] / active->own.task.age;
        runs_note_time(active->group, run->profile.seconds);
    }
    if (run->profile.seconds > 0) {
        learn_ramp(active);
        history_learn(queue->history, run, company);
    }
}

static void finish(Active *active)
{
    Queue *queue = active->group->queue;
    const Record *record = supervised_record(active->supervised);
    if (outcome_has_run(record))
        learn(active, record, last_sample_here(active, record));
    scheduler_end(queue->scheduler, &active->own.task);
    /* A supervisor that was killed has left the job's cgroup behind. */
    if (record->stage != RECORD_ENDED && record->supervisor > 0) {
        g_autofree char *name = g_strdup_printf(JOB_CGROUP_FORMAT, record->supervisor);
        unlinkat(active->spawner->cgroup, name, AT_REMOVEDIR);
    }
    g_autofree char *cause = outcome_why_not_begun(record);
    spawners_note_start(active->spawner, cause);
    if (active->group->run)
        active->group->run->running--;
    outcome_settle(active->group, active->job, record, NULL);
    tracking_drop(active);
    dispatch_soon(queue);
}

static gboolean on_end(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED, void *data)
{
    Active *active = data;
    active->watch = 0;
    if (supervised_collect(active->supervised, meter_threads(active->meter))) {
        finish(active);
    } else {
        active->watch = g_unix_fd_add(supervised_fd(active->supervised), G_IO_IN, on_end, active);
        active_apply_weight(active);
    }
    return G_SOURCE_REMOVE;
}

static void register_active(Active *active, JobTask *own)
{
    if (own)
        job_task_move(&active->own, own);
    else
        job_task_init(&active->own, active->group, active->job);
    g_hash_table_insert(active->group->queue->actives_by_id, &active->job->id, active);
    Progress *run = active->group->run;
    if (run) {
        run->running++;
        run->most_running = MAX(run->most_running, run->running);
        run->ran_this_step = true;
    }
}

static Active *add_active(Group *group, Job *job, Spawner *spawner, JobTask *own, double age)
{
    Queue *queue = group->queue;
    if (!queue->has_tried_wattage)
        queue->wattage = wattage_open(queue->home, monitor_machine(queue->monitor));
    queue->has_tried_wattage = true;
    Active *active = g_new(Active, 1);
    *active =
        (Active){.job = job_ref(job),
                 .group = group_ref(group),
                 .spawner = spawner,
                 .exec = execs_find(queue, job->id),
                 .meter = meter_new(machine_proc(monitor_machine(queue->monitor)),
                                    job->is_exec ? -1 : spawner->cgroup, clock_steady() - age)};
    spawner->references++;
    register_active(active, own);
    scheduler_start(queue->scheduler, clock_steady(), &active->own.task, group->zone->node);
    active->own.task.can_weigh =
        !job->is_brief && !job->is_exec && cgroups_can_weigh(spawner->cgroup);
    memory_guard_arm(queue);
    g_ptr_array_add(queue->actives, active);
    return active;
}

void tracking_begin(Group *group, Job *job, Spawner *spawner, Supervised *supervised, JobTask *own)
{
    double age = own ? 0 : fmax(0, record_seconds(supervised_record(supervised), clock_steady()));
    Active *active = add_active(group, job, spawner, own, age);
    active->supervised = supervised;
    if (supervised_fd(supervised) < 0) {
        finish(active);
        return;
    }
    active->watch = g_unix_fd_add(supervised_fd(supervised), G_IO_IN, on_end, active);
    /* An earlier daemon may have lowered its weight. */
    active->is_weighed = !own && !group->batch->background;
    active_apply_weight(active);
    /* The earlier daemon may have died between storing an order and giving it. */
    if (!own)
        active_apply_pause(active);
}

void tracking_begin_exec(Group *group, Job *job, JobTask *own, double age)
{
    job->state = JOB_RUNNING;
    job->tries = 1;
    job->started = clock_unix() - age;
    ledger_note(group->queue, job);
    Exec *exec = add_active(group, job, group->spawner, own, age)->exec;
    exec->record = (Record){.began = clock_steady() - age, .paused_at = NAN};
    build_add_running(exec->build, 1);
}

void tracking_end_exec(Active *active, const ExecResult *result)
{
    Queue *queue = active->group->queue;
    const Exec *exec = active->exec;
    build_add_memory(exec->build, -active->memory);
    active->memory = 0;
    /* An outer command's figures are those of the commands within it, and an adopted one's lack its
     * start. */
    if (result && !active->is_outer && !exec->is_adopted) {
        Record record = {.status = (int32_t)result->status,
                         .ended = clock_unix(),
                         .seconds = record_seconds(&exec->record, clock_steady()),
                         .cpu_time = result->cpu_time,
                         .peak_memory = result->peak_memory,
                         .disk_bytes = result->disk_bytes};
        learn(active, &record, last_sample_here(active, &record));
        build_add_memory(exec->build, -active->memory);
        const Run *run = &active->own.run;
        build_add_step(exec->build, exec->label, run->peak_memory, run->profile.seconds);
    }
    build_add_running(exec->build, active->inner ? 0 : -1);
    scheduler_end(queue->scheduler, &active->own.task);
    active->group->run->running--;
    ledger_end(queue, active->job, result && !result->status ? JOB_DONE : JOB_FAILED, NULL);
    runs_note_end(active->group, active->job);
    tracking_drop(active);
}

static void place(Active *active, Allocation *allocation)
{
    active->allocation = allocation;
    allocation->has_run_job = true;
    scheduler_start(allocation->scheduler, clock_steady(), &active->own.task, allocation->node);
    g_ptr_array_add(allocation->actives, active);
}

void tracking_begin_remote(Allocation *allocation, Job *job, JobTask *own)
{
    Active *active = g_new(Active, 1);
    *active = (Active){.job = job_ref(job), .group = group_ref(allocation->broker->group)};
    register_active(active, own);
    if (!own)
        allocation_offer(allocation, &active->own);
    place(active, allocation);
    allocation->broker->running++;
    allocation->broker->waiting--;
}

void tracking_move_remote(Active *active, Allocation *allocation)
{
    scheduler_remove(active_scheduler(active), &active->own.task);
    g_ptr_array_remove_fast(active->allocation->actives, active);
    allocation_offer(allocation, &active->own);
    place(active, allocation);
    /* The earlier daemon may have died between storing an order and giving it. */
    active_apply_pause(active);
    if (active->job->cancelling)
        active_order(active, ORDER_END);
}

/* Reports may have gone to an earlier daemon, so the last sample covers all that is missing. */
static Sample last_sample_on_node(const Active *active, const Record *record, const Sample *told)
{
    Sample last = {.seconds = fmax(record->seconds - active->own.task.age, 1e-6),
                   .cpu_time = fmax(record->cpu_time - active->own.run.cpu_time, 0),
                   .memory = record->peak_memory,
                   .disk_bytes = record->disk_bytes};
    bool is_whole = told && told->seconds > last.seconds / 2;
    last.demand = is_whole ? told->demand : last.cpu_time / last.seconds;
    return last;
}

/* How long it ran is a lower bound, so the next try gets a longer allocation. */
static void learn_of_loss(Active *active)
{
    Run *run = &active->own.run;
    run->outcome = RUN_CUT;
    run->ended = clock_unix();
    if (run->profile.seconds > 0)
        history_learn(active->group->queue->history, run, (double[]){NAN, NAN, NAN, NAN});
}

void tracking_end_remote(Active *active, const Record *record, const Sample *last, const char *loss)
{
    Allocation *allocation = active->allocation;
    if (outcome_has_run(record))
        learn(active, record, last_sample_on_node(active, record, last));
    else if (record->stage == RECORD_STARTED)
        learn_of_loss(active);
    scheduler_end(allocation->scheduler, &active->own.task);
    allocation->has_news = true;
    allocation->busy_at = record->stage == RECORD_BLANK ? allocation->busy_at : clock_steady();
    if (active->group->run)
        active->group->run->running--;
    outcome_settle(active->group, active->job, record, loss);
    tracking_drop(active);
}
