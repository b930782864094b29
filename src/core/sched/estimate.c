#include "core/sched/estimate.h"

#include "core/memory/need.h"

/* Running tasks show only part of a life, so most places are left to runs that have ended. */
#define MOST_RUNNING_RUNS (MOST_SIMILAR_RUNS / 4)
/* The processes of an unknown job: a supervisor, a shell and a long pipeline. */
#define UNKNOWN_PROCESSES 8
/* Samples miss brief processes, so a job counts as this factor and this many more than were seen.
 * They are a judgement, with which 600 pipelines ran under `ulimit -u 256`. */
#define PROCESS_FACTOR 1.25
#define MORE_PROCESSES 2
/* A cluster's nodes hold few tasks each, so an overload lasts until one of them ends, which can
 * take days. Their lives are bounded at this share of the risk, which was chosen on surf-week. */
#define PLACED_LIFE_RISK 0.1
/* A command repeats itself while it stays within this factor and so many bytes of its highest peak.
 * They are a judgement: a sample adds up a job's processes, where its end shows only the largest.
 */
#define REPEAT_FACTOR 1.15
#define REPEAT_BYTES (16 * 0x1p20)
/* Bytes that no machine has. Sums of whole numbers up to this stay exact in a double. */
#define MOST_MEMORY 0x1p50

static void add_running_runs(const Cluster *cluster, const Task *task, SimilarRuns *runs)
{
    for (MatchLevel level = 0; level < MATCH_LEVELS; level++) {
        SimilarRuns *found = &runs[level];
        found->count = 0;
        const GList *link =
            task->run ? similar_group(&cluster->similar, task, level)->tasks.head : NULL;
        for (; link && found->count < MOST_RUNNING_RUNS; link = link->next)
            if (link->data != task)
                found->runs[found->count++] = ((const Task *)link->data)->run;
    }
}

static double process_bound(const Run *own, const SimilarRuns *runs)
{
    double peak = NAN;
    for (MatchLevel level = 0; level < MATCH_LEVELS && !(peak > 0); level++)
        for (size_t i = 0; i < runs[level].count; i++)
            peak = fmax(peak, runs[level].runs[i]->tasks);
    peak = fmax(peak, own->tasks);
    return peak > 0 ? fmax(PROCESS_FACTOR * peak, peak + MORE_PROCESSES) : UNKNOWN_PROCESSES;
}

static double seconds_left(const Task *task, const Duration *duration)
{
    double age = task->run->profile.seconds, left = duration_left(duration, age, 0.5);
    /* With nothing else to go by, a job is as likely as not to run as long again. */
    if (isnan(left))
        left = task->state != TASK_WAITING && isnan(task->time_limit) ? age : INFINITY;
    return fmax(0, fmin(left, task->time_limit - task->age));
}

static MemoryNeed estimate_memory(const SchedulerParams *params, const Task *task,
                                  const SimilarRuns *runs)
{
    double share = params->fills_slots ? task_memory_room(task) * task_slots(task) /
                                             node_slots_for(task->node, task)
                                       : 0;
    MemoryNeed need = memory_need(
        &(MemoryEvidence){task->run, runs, task->stated_memory, share, task->age - task->grew_at});
    return (MemoryNeed){
        floor(fmin(need.mean, MOST_MEMORY)), fmin(need.variance, MOST_MEMORY * 0x1p30),
        floor(fmin(need.top, MOST_MEMORY)), floor(fmin(need.bound, MOST_MEMORY)), need.is_known};
}

/* The highest peak of this very command, among its runs that ended well; NAN for none. */
static double repeated_peak(const SimilarRuns *runs)
{
    double peak = NAN;
    for (size_t i = 0; i < runs[MATCH_EXACT].count; i++)
        if (runs[MATCH_EXACT].runs[i]->outcome == RUN_COMPLETE)
            peak = fmax(peak, runs[MATCH_EXACT].runs[i]->peak_memory);
    return peak;
}

/* A build's step takes the same memory each time, unless a cache spares it the work. So a repeat
 * counts at its peak. Any other counts at its mean, since a pause covers the rest. */
static void adapt_to_guard(Task *task, const SimilarRuns *runs)
{
    double peak = repeated_peak(runs);
    task->is_repeat = task->run->peak_memory <= REPEAT_FACTOR * peak + REPEAT_BYTES;
    task->memory.variance = 0;
    if (task->is_repeat)
        task->memory.mean = fmin(task->memory.top, floor(fmax(task->memory.mean, peak)));
}

void estimate_task(const Cluster *cluster, Task *task, double step)
{
    const SchedulerParams *params = &cluster->params;
    if (!params->forecaster || task->is_foreign) {
        task_set_forecast(task, &task->forecast);
        return;
    }
    TaskEvidence known;
    known.duration = NULL;
    known.peers = NULL;
    add_running_runs(cluster, task, known.runs);
    if (params->recall)
        params->recall(params->data, task, &known);
    TaskUsage *usage = &task->usage;
    if (params->learns && params->forecaster->learner && !usage->examples)
        usage->examples =
            usage_learner_follow(params->forecaster->learner, (uint64_t)task->id, &usage->window);
    const Run *run = task->run;
    UsageEvidence evidence = {run, known.runs, known.peers, .step = step,
                              .is_stated = usage->is_stated};
    /* Where tasks can be paused, a rise that does not fit costs a pause and no overload. The cube
     * root was chosen on surf-week: it turns 1% into 22%, and pauses under 5% of the steps. */
    double life_risk = params->pauses ? cbrt(task->limits->risk) : task->limits->risk;
    life_risk *= params->placer ? PLACED_LIFE_RISK : 1;
    Forecast forecast = forecaster_forecast(params->forecaster, usage, &evidence, life_risk);
    task_set_forecast(task, &forecast);
    if (!run)
        return;
    task->memory = task->delegates ? (MemoryNeed){.is_known = true}
                                   : estimate_memory(params, task, known.runs);
    if (task->limits->is_build_step)
        adapt_to_guard(task, known.runs);
    task->needs[RESOURCE_MEMORY] = task->memory.bound;
    task->needs[RESOURCE_PROCESSES] = process_bound(run, known.runs);
    if (known.duration) {
        task->length = duration_left(known.duration, 0, 0.5);
        task->seconds = seconds_left(task, known.duration);
        if (task->state == TASK_WAITING && task->node && task->node->terms)
            task->high_length = duration_left(known.duration, 0, 1 - task->limits->risk);
    }
}
