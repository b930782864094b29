#include "core/sched/provision.h"

#include "core/runtime/limit.h"

/* One more allocation must have work for so many seconds. A judgement: Slurm takes about as long to
 * set one up and to clean up after it. */
#define LEAST_WORK_SECONDS 5.0
/* An allocation lasts this many times its share of the work, which a new one continues if that was
 * too little. It lasts no more than so many seconds or so many jobs in a row, whichever is longer.
 * All are judgements: short requests start sooner, and each ends with some cores idle. */
#define WORK_FACTOR 1.5
#define USUAL_SECONDS (4 * 3600.0)
#define JOBS_IN_A_ROW 20
/* A command that has not run itself may be unlike its like, so it gets at least so many seconds. A
 * judgement: time that is not used is given back, and so short a request still backfills. */
#define UNTRIED_SECONDS 1800.0
/* The memory for each job is its bound times the first, plus its supervisor's; and the worker has
 * the third. The factor is a judgement: it covers what a node keeps free, and some error. */
#define MEMORY_FACTOR 1.3
#define SUPERVISOR_BYTES (2 * 0x1p20)
#define WORKER_BYTES (64 * 0x1p20)
/* An allocation has at least the first share of the memory that goes with its cores, so that a
 * surprise has room, and at most the second of a node's, since sites keep some back. Judgements. */
#define LEAST_MEMORY_SHARE 0.25
#define MOST_MEMORY_SHARE 0.95
/* Jobs that mostly wait get memory for up to so many a core. A judgement: downloads gain little
 * from more. */
#define MOST_JOBS_A_CORE 16
/* A job that uses a little more than whole cores gets no further one. It is the default margin. */
#define CORE_MARGIN 0.05

void job_needs_add(JobNeeds *needs, const Task *task, const Duration *duration, double gpus,
                   double speed)
{
    double log_mean = NAN, deviation = NAN;
    if (duration->is_known)
        duration_log_moments(duration, &log_mean, &deviation);
    double seconds = exp(log_mean + pow(fmin(deviation, 1), 2) / 2) / speed;
    bool is_repeat = task->forecast.like_jobs && task->forecast.match_level == MATCH_EXACT;
    double limit = limit_at_risk(duration, 1, task->limits->risk) / speed;
    limit = limit < UNTRIED_SECONDS && !is_repeat ? UNTRIED_SECONDS : limit;
    limit = isnan(task->time_limit) ? limit : limit_with_slack(task->time_limit);
    double cores = task->usage.is_stated ? task_request(task) : task->demand.highest;
    needs->jobs++;
    needs->cores += (cores - needs->cores) / needs->jobs;
    needs->seconds += (seconds - needs->seconds) / needs->jobs;
    double memory = task->memory.is_known ? task->memory.bound : NAN;
    bool is_first = needs->jobs == 1;
    needs->limit = is_first ? limit : isnan(needs->limit) ? NAN : fmax(limit, needs->limit);
    needs->memory = is_first ? memory : isnan(needs->memory) ? NAN : fmax(memory, needs->memory);
    needs->has_unknown_memory |= isnan(memory);
    needs->gpus = gpus;
}

static double memory_of_job(const JobNeeds *needs)
{
    return MEMORY_FACTOR * needs->memory + SUPERVISOR_BYTES;
}

static double cores_of_job(const JobNeeds *needs)
{
    return needs->cores > 1 + CORE_MARGIN ? needs->cores : 1;
}

static double jobs_in_node(const Shortage *shortage)
{
    const AllocationSize *most = &shortage->target->most;
    const JobNeeds *needs = &shortage->needs;
    double jobs = shortage->node_jobs > 0 ? shortage->node_jobs
                                          : most->cores * (1 + CORE_MARGIN) / cores_of_job(needs);
    jobs = shortage->node_jobs > 0 ? jobs : fmin(jobs, most->cores);
    jobs = fmin(jobs, (MOST_MEMORY_SHARE * most->memory - WORKER_BYTES) / memory_of_job(needs));
    return fmax(1, floor(needs->gpus > 0 ? fmin(jobs, most->gpus / needs->gpus) : jobs));
}

static double memory_for(const Shortage *shortage, double jobs, double cores)
{
    const AllocationSize *most = &shortage->target->most;
    const JobNeeds *needs = &shortage->needs;
    if (isnan(needs->memory))
        return NAN;
    double each = memory_of_job(needs), share = most->memory * cores / most->cores;
    double packed = fmin(shortage->waiting, cores / fmax(needs->cores, 1.0 / MOST_JOBS_A_CORE));
    double wanted = fmax(jobs * each + WORKER_BYTES,
                         fmax(fmin(packed * each + WORKER_BYTES, share),
                              needs->has_unknown_memory ? share : LEAST_MEMORY_SHARE * share));
    return fmin(wanted, MOST_MEMORY_SHARE * most->memory);
}

/* at_once is how many jobs will run together when all allocations have come. */
static double seconds_for(const Shortage *shortage, double at_once)
{
    const JobNeeds *needs = &shortage->needs;
    if (isnan(needs->limit))
        return NAN;
    /* Where only the user's limit is known, each job may take all of it. */
    double each = isnan(needs->seconds) ? needs->limit : needs->seconds;
    double longest = fmax(USUAL_SECONDS, JOBS_IN_A_ROW * each);
    double before_last = WORK_FACTOR * each * (ceil(shortage->waiting / at_once) - 1);
    double seconds = needs->limit + (shortage->may_grow ? longest : fmin(before_last, longest));
    return fmin(limit_round(seconds), shortage->target->most.seconds);
}

double provision_next(const Shortage *shortage, AllocationSize *size)
{
    const SlurmTarget *target = shortage->target;
    const JobNeeds *needs = &shortage->needs;
    double more = (double)target->max_nodes - shortage->allocations;
    double wanted = fmin(shortage->waiting, shortage->most_jobs - shortage->running);
    double unplaced = wanted - shortage->coming, held = shortage->running + shortage->coming;
    if (more < 1 || unplaced < 1)
        return 0;
    /* Slow input would otherwise use up the nodes with an allocation for each job. */
    double jobs = fmin(jobs_in_node(shortage), fmax(unplaced, shortage->may_grow ? held : 0));
    double work = shortage->waiting * needs->seconds;
    if (!target->nodes && held > 0 && work / (held + jobs) < LEAST_WORK_SECONDS &&
        work / held < 2 * LEAST_WORK_SECONDS)
        return 0;
    /* Brief jobs take turns on fewer cores, where more would each have next to no work. */
    if (work < jobs * LEAST_WORK_SECONDS && !target->nodes && !target->has_cores &&
        !shortage->may_grow && !(shortage->node_jobs > 0))
        jobs = fmax(1, ceil(work / LEAST_WORK_SECONDS));
    double cores = fmin(ceil(jobs * cores_of_job(needs) / (1 + CORE_MARGIN)), target->most.cores);
    cores = target->has_cores ? target->most.cores : fmax(cores, fmin(jobs, target->most.cores));
    *size = (AllocationSize){
        target->has_cores ? NAN : cores,
        target->has_memory ? NAN : memory_for(shortage, jobs, cores),
        target->has_time ? NAN : seconds_for(shortage, held + fmin(more * jobs, unplaced)),
        target->has_gpus || !(needs->gpus > 0) ? NAN : ceil(jobs * needs->gpus)};
    return jobs;
}
