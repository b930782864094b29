#include "drivers/slurm/usage.h"

#include <math.h>

#include "core/sched/constraints.h"
#include "core/sched/scheduler.h"
#include "drivers/slurm/knowledge.h"

/* Past so many kinds of job, about 50 MB, their shared samples start afresh. */
#define MOST_KINDS 200000

Samples *usage_samples(const Advisor *advisor, const SlurmJob *job)
{
    char key[128];
    g_strlcpy(key, job->nodes, sizeof key);
    g_strlcat(key, "/", sizeof key);
    g_strlcat(key, job->id, sizeof key);
    Samples *samples = g_hash_table_lookup(advisor->samples, key);
    return samples && samples->stale_at >= advisor->state->time ? samples : NULL;
}

void usage_share_sample(Advisor *advisor, const SlurmJob *job, double cores)
{
    int64_t key = knowledge_key(job, job->cpus);
    if (g_hash_table_size(advisor->steps) >= MOST_KINDS)
        g_hash_table_remove_all(advisor->steps);
    UsageWindow *window = g_hash_table_lookup(advisor->steps, &key);
    if (!window)
        g_hash_table_insert(advisor->steps, g_memdup2(&key, sizeof key),
                            window = g_new0(UsageWindow, 1));
    usage_window_add(window, cores, job->cpus, NULL);
}

Task usage_task(Advisor *advisor, const SlurmJob *job, const Limits *limits)
{
    Namesakes namesakes = knowledge_namesakes(advisor, job);
    int64_t key = knowledge_key(job, namesakes.cpus);
    Task task = task_new(0, key, namesakes.cpus, limits);
    const Samples *own = job->is_running ? usage_samples(advisor, job) : NULL;
    if (own) {
        task.usage.window = own->window;
        task.usage.window.name = key;
        task.usage.window.request = job->cpus;
    }
    /* Accounting has only each job's mean, which is one bin that is wider than a step. A job that
     * runs unseen may be doing anything. */
    Run runs[MOST_NAMESAKES];
    SimilarRuns similar[MATCH_LEVELS] = {0}, *like = &similar[MATCH_EXACT];
    for (size_t i = 0; i < namesakes.count && (own || job->is_pending); i++) {
        runs[i] = (Run){.outcome = RUN_COMPLETE, .profile = {2, 2, {2 * namesakes.cores[i]}}};
        if (namesakes.cores[i] >= 0)
            like->runs[like->count++] = &runs[i];
    }
    like->count = like->count >= LEAST_NAMESAKES ? like->count : 0;
    const UsageWindow *peers = like->count ? g_hash_table_lookup(advisor->steps, &key) : NULL;
    UsageEvidence evidence = {NULL,      similar,           peers,
                              .step = 1, .is_stated = true, .ignores_ends = true};
    Forecaster forecaster = {0};
    forecaster_keep_up(&forecaster);
    Forecast forecast = forecaster_forecast(&forecaster, &task.usage, &evidence, limits->risk);
    task_set_forecast(&task, &forecast);
    return task;
}

bool usage_fits(Advisor *advisor, double cores, Task *tasks, size_t count, Task candidate,
                double *risk)
{
    g_autoptr(Scheduler) scheduler =
        scheduler_new(&(SchedulerParams){.controller = &advisor->calibration, .step = 1});
    NodeState *node = scheduler_add_node(scheduler, node_new(cores, NULL, NULL, 0));
    for (size_t i = 0; i < count; i++)
        scheduler_start(scheduler, 0, &tasks[i], node);
    *risk = fmax(*risk, constraints_risk(scheduler_cluster(scheduler), node, &candidate));
    return !scheduler_check(scheduler, 0, node, &candidate).hold;
}
