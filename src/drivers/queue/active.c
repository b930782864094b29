#include "drivers/queue/active.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <math.h>

#include "base/hash.h"
#include "drivers/queue/dispatch.h"
#include "drivers/queue/estimate.h"
#include "drivers/queue/group.h"
#include "drivers/queue/ledger.h"
#include "drivers/queue/outcome.h"
#include "drivers/queue/runs.h"
#include "drivers/queue/spawners.h"
#include "io/host/clock.h"

void active_destroy(void *data)
{
    Active *active = data;
    g_clear_handle_id(&active->watch, g_source_remove);
    meter_destroy(active->meter);
    supervised_destroy(active->supervised);
    active->spawner->references--;
    job_unref(active->job);
    group_unref(active->group);
    g_free(active);
}

Active *active_find(const Queue *queue, int64_t id)
{
    for (guint i = 0; i < queue->actives->len; i++)
        if (((const Active *)queue->actives->pdata[i])->job->id == id)
            return queue->actives->pdata[i];
    return NULL;
}

static void count_company(Active *active, double seconds)
{
    for (MatchLevel level = MATCH_SHAPE; level < MATCH_LEVELS; level++) {
        double now = estimate_like_running(active->group->queue, &active->run.signature, level);
        /* Jobs that start or end together see only some of each other at those moments. */
        active->crowd_seconds[level] += seconds * fmax(now, active->crowd[level]);
        active->crowd[level] = now;
    }
}

static void add_sample(Active *active, Sample sample)
{
    const Group *group = active->group;
    Run *run = &active->run;
    sample.demand = fmin(sample.demand, group->zone->cores);
    monitor_add_sample(group->queue->monitor, group->zone, &sample, group->batch->background);
    active->memory = sample.memory;
    active->tasks = sample.tasks;
    run->tasks = sample.tasks > 0 ? fmax(run->tasks, sample.tasks) : run->tasks;
    run->peak_memory = fmax(run->peak_memory, sample.memory);
    run->disk_bytes = fmax(run->disk_bytes, sample.disk_bytes);
    run->cpu_time += sample.cpu_time;
    if (active->estimate.load.stopped)
        return;
    /* The time that this much work takes when the demand is met. */
    double seconds = sample.is_starved ? 0 : fmin(sample.seconds, sample.cpu_time / sample.demand);
    profile_add(&run->profile, seconds, sample.demand);
    if (trail_add(&active->trail, seconds, sample.demand, group->queue->step))
        selector_observe(&active->selector, active->trail.cores[0]);
    if (!group->batch->background) {
        group->zone->step_wall += sample.seconds;
        group->zone->step_unqueued += seconds;
        group->zone->step_miss += sample.seconds * (sample.demand - active->estimate.load.cores);
    }
    active->demand = sample.demand;
    active->sampled_seconds += sample.seconds;
    count_company(active, sample.seconds);
}

void active_sample(Active *active)
{
    double wait_ratio = monitor_wait_ratio(active->group->queue->monitor);
    /* A supervisor that has ended has no tree to look at, and its totals are on their way. */
    if (supervised_is_running(active->supervised))
        add_sample(active, meter_sample(active->meter, supervised_pid(active->supervised),
                                        clock_steady(), wait_ratio));
}

void active_apply_pause(Active *active)
{
    const Group *group = active->group;
    bool stop =
        !active->job->cancelling && (active->job->paused || group->queue->paused ||
                                     active->yielded || (group->run && group->run->suspended));
    if (stop != active->estimate.load.stopped) {
        active_sample(active);
        active->estimate.load.stopped = stop;
        active->demand = 0;
    }
    supervised_order(active->supervised, stop ? ORDER_PAUSE : ORDER_RESUME);
}

void active_cancel(Active *active, Order order)
{
    active->job->cancelling = true;
    ledger_note(active->group->queue, active->job);
    supervised_order(active->supervised, order);
}

static void learn(Active *active, const Record *record)
{
    Queue *queue = active->group->queue;
    Run *run = &active->run;
    add_sample(active, meter_finish(active->meter, record, active->sampled_seconds,
                                    monitor_wait_ratio(queue->monitor)));
    monitor_add_own(queue->monitor, active->group->zone, record->supervisor_cpu_time);
    run->outcome = outcome_of_run(record);
    run->ended = record->ended;
    run->cpu_time = active->job->cpu_time = record->cpu_time;
    active->job->cores = run_cores(run);
    active->job->peak_memory = run->peak_memory;
    if (queue->wattage) {
        wattage_charge(queue->wattage, &active->bill, run->cpu_time, run_cores(run));
        active->job->energy = active->bill.joules;
        active->job->energy_basis = g_strdup(energy_bill_basis(&active->bill));
    }
    double crowds[MATCH_LEVELS] = {NAN, NAN, NAN, NAN};
    if (run->outcome == RUN_COMPLETE) {
        for (MatchLevel level = MATCH_SETTINGS; level < MATCH_LEVELS; level++)
            crowds[level] =
                active->crowd_seconds[MAX(level, MATCH_SHAPE)] / active->sampled_seconds;
        runs_note_time(active->group, run->profile.seconds);
    }
    if (run->profile.seconds > 0)
        history_learn(queue->history, run, crowds);
}

static void finish(Active *active)
{
    Queue *queue = active->group->queue;
    const Record *record = supervised_record(active->supervised);
    if (outcome_has_run(record))
        learn(active, record);
    /* A supervisor that was killed has left the job's cgroup behind. */
    if (record->stage != RECORD_ENDED && record->supervisor > 0) {
        g_autofree char *name = g_strdup_printf(JOB_CGROUP_FORMAT, record->supervisor);
        unlinkat(active->spawner->cgroup, name, AT_REMOVEDIR);
    }
    g_autofree char *cause = outcome_why_not_begun(record);
    spawners_note_start(active->spawner, cause);
    if (active->group->run)
        active->group->run->running--;
    outcome_settle(active->group, active->job, record);
    g_ptr_array_remove(queue->actives, active);
    dispatch_soon(queue);
}

static gboolean on_end(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED, void *data)
{
    Active *active = data;
    active->watch = 0;
    if (supervised_collect(active->supervised, meter_threads(active->meter)))
        finish(active);
    else
        active->watch = g_unix_fd_add(supervised_fd(active->supervised), G_IO_IN, on_end, active);
    return G_SOURCE_REMOVE;
}

void active_begin(Group *group, Job *job, Spawner *spawner, Supervised *supervised,
                  const Estimate *estimate)
{
    Queue *queue = group->queue;
    if (!queue->has_tried_wattage)
        queue->wattage = wattage_open(queue->home, monitor_machine(queue->monitor));
    queue->has_tried_wattage = true;
    double age =
        estimate ? 0 : fmax(0, record_seconds(supervised_record(supervised), clock_steady()));
    Active *active = g_new(Active, 1);
    *active = (Active){.job = job_ref(job),
                       .group = group_ref(group),
                       .spawner = spawner,
                       .supervised = supervised,
                       .meter = meter_new(machine_proc(monitor_machine(queue->monitor)),
                                          spawner->cgroup, clock_steady() - age),
                       .estimate = estimate ? *estimate : estimate_job(group, job, NULL),
                       .run = {.batch = job->batch,
                               .signature = job->signature,
                               .request = group->batch->cpus,
                               .tasks = NAN}};
    spawner->references++;
    g_autofree char *name = run_name(&active->run);
    active->selector.track.name = hash_text(name);
    active->selector.track.request = run_request(&active->run);
    g_ptr_array_add(queue->actives, active);
    count_company(active, 0);
    Progress *run = group->run;
    if (run) {
        run->running++;
        run->most_running = MAX(run->most_running, run->running);
        run->ran_this_step = true;
    }
    if (supervised_fd(supervised) < 0) {
        finish(active);
        return;
    }
    active->watch = g_unix_fd_add(supervised_fd(supervised), G_IO_IN, on_end, active);
    /* The earlier daemon may have died between storing an order and giving it. */
    if (!estimate)
        active_apply_pause(active);
}
