#include "drivers/queue/job_view.h"

#include "base/command.h"
#include "drivers/queue/active.h"
#include "io/host/clock.h"

static void add_batch(JobView *view, const Batch *batch)
{
    view->name = g_strdup(batch->name);
    view->directory = view->directory ? view->directory : g_strdup(batch->directory);
    view->run = batch->attached ? (double)batch->id : NAN;
    view->background = batch->background;
    view->in_array = batch->is_array;
    view->group = g_strdup(batch->group);
    view->not_before = batch->not_before > 0 ? batch->not_before : NAN;
    view->after_any = g_strdupv(batch->after_any);
    view->after = g_strdupv(batch->after);
    view->resources = g_strdupv(batch->resources);
    for (char **resource = view->resources; resource && *resource; resource++)
        (*resource)[strcspn(*resource, "/")] = '\0';
    view->cpus = batch->cpus;
    view->memory = batch->memory;
    view->limit = batch->limit;
    view->submitted = batch->submitted;
}

static void add_active(JobView *view, const Active *active)
{
    bool is_measured = active->own.run.profile.seconds > 0;
    view->pid = active_pid(active) ? (double)active_pid(active) : NAN;
    view->seconds = clock_unix() - view->started;
    view->cpu_time = is_measured ? active->own.run.cpu_time : NAN;
    view->cores = run_cores(&active->own.run);
    if (active->bill.cpu_time > 0) {
        view->energy = active->bill.joules;
        view->energy_basis = g_strdup(energy_bill_basis(&active->bill));
    }
    view->peak_memory = is_measured ? active->own.run.peak_memory : NAN;
}

JobView job_view_of(const Queue *queue, const Job *job, const Batch *batch)
{
    const Active *active = job->state == JOB_RUNNING ? active_find(queue, job->id) : NULL;
    bool paused = active ? active->is_stopped : job->paused && !job_has_ended(job);
    bool has_log = job->logged || (job->state == JOB_RUNNING && !job->is_exec);
    JobView view = {0};
    fields_set_unknown(job_view_fields, &view);
    view.id = job->id;
    view.state = g_strdup(paused ? "paused" : job_state_name((JobState)job->state));
    view.exit = job->exit == JOB_NO_EXIT ? NAN : (double)job->exit;
    view.signal = job->signal ? (double)job->signal : NAN;
    view.reason = g_strdup(job->reason);
    view.command = job->argv ? command_line((const char *const *)job->argv) : g_strdup("");
    view.argv = g_strdupv(job->argv);
    view.directory = g_strdup(job->directory);
    view.output = g_strdup(job->output);
    view.log = has_log && !job->output && (job->lane < 0 || job->state == JOB_RUNNING)
                   ? home_job_path(queue->home, job->id, FILE_OUTPUT)
                   : NULL;
    view.node = g_strdup(job->node);
    view.batch = job->batch;
    view.number = job->number;
    view.tries = job->tries;
    view.priority = job->priority;
    view.units = g_strdupv(job->units);
    view.started = job->started;
    view.ended = job->ended;
    view.seconds = job->state == JOB_LOST ? NAN : job->ended - job->started;
    view.cpu_time = job->cpu_time;
    view.cores = job->cores;
    view.peak_memory = job->peak_memory;
    view.energy = job->energy;
    view.energy_basis = g_strdup(job->energy_basis);
    view.output_bytes = job->output_bytes;
    if (batch)
        add_batch(&view, batch);
    if (active)
        add_active(&view, active);
    return view;
}
