#include "drivers/queue/tasks.h"

#include <math.h>
#include <unistd.h>

/* A supervisor, a shell and a long pipeline. */
#define UNKNOWN_TASKS 8
/* Samples miss brief processes, so a job counts as this much more than was seen. */
#define GROWTH 1.25
#define LEAST_GROWTH 2
/* The rest is left for the user's other work, brim's own commands included. */
#define USABLE_SHARE 0.9

double tasks_bound(const SimilarRuns similar_runs[static MATCH_LEVELS], const Run *own)
{
    double peak = NAN;
    for (MatchLevel level = 0; level < MATCH_LEVELS && !(peak > 0); level++)
        for (size_t i = 0; i < similar_runs[level].count; i++)
            peak = fmax(peak, similar_runs[level].runs[i]->tasks);
    peak = fmax(peak, own ? own->tasks : NAN);
    return peak > 0 ? fmax(GROWTH * peak, peak + LEAST_GROWTH) : UNKNOWN_TASKS;
}

/* Of some running jobs. */
typedef struct {
    double seen;
    double bound;
} TaskSum;

/* With a spawner, only the jobs in its cgroup. */
static TaskSum sum_tasks(const Queue *queue, const Spawner *spawner)
{
    TaskSum sum = {0};
    for (guint i = 0; i < queue->actives->len; i++) {
        const Active *active = queue->actives->pdata[i];
        const Spawner *own = active->group->spawner;
        if (spawner && own != spawner &&
            !g_str_equal(own->surroundings.cgroup, spawner->surroundings.cgroup))
            continue;
        sum.seen += active->tasks;
        sum.bound += active->estimate.tasks;
    }
    return sum;
}

static void read_cgroup(Spawner *spawner)
{
    spawner->task_room =
        cgroups_spare_tasks(spawner->cgroups) + sum_tasks(spawner->queue, spawner).seen;
}

static void read_user(Queue *queue)
{
    const Machine *machine = monitor_machine(queue->monitor);
    double tasks = queue->counts_own_tasks ? machine_own_tasks(machine) : machine_tasks(machine);
    queue->other_tasks = tasks - sum_tasks(queue, NULL).seen;
}

void tasks_read(Queue *queue)
{
    read_user(queue);
    for (guint i = 0; i < queue->spawners->len; i++)
        read_cgroup(queue->spawners->pdata[i]);
}

static Verdict check(double needed, double room, TaskSum running)
{
    double spare = USABLE_SHARE * room - running.bound;
    return (Verdict){running.bound > 0 && needed > spare ? HOLD_TASKS : HOLD_NONE, needed,
                     fmax(spare, 0), 0};
}

static double user_limit(const Batch *batch)
{
    /* The kernel does not hold root to it. */
    if (!getuid() || !batch->rlimits || g_strv_length(batch->rlimits) <= RLIMIT_NPROC)
        return INFINITY;
    return g_ascii_strtod(batch->rlimits[RLIMIT_NPROC], NULL);
}

static Verdict check_user(Queue *queue, const Entry *entry)
{
    double limit = user_limit(entry->group->batch);
    TaskSum running = sum_tasks(queue, NULL);
    if (isnan(queue->other_tasks))
        read_user(queue);
    Verdict verdict = check(entry->estimate.tasks, limit - queue->other_tasks, running);
    if (!verdict.hold || queue->counts_own_tasks)
        return verdict;
    /* Telling the user's tasks from all others takes a scan, so it is done only where it matters.
     */
    queue->counts_own_tasks = true;
    read_user(queue);
    return check(entry->estimate.tasks, limit - queue->other_tasks, running);
}

Verdict tasks_check(const Entry *entry)
{
    Queue *queue = entry->group->queue;
    Spawner *spawner = entry->group->spawner;
    if (isnan(spawner->task_room))
        read_cgroup(spawner);
    Verdict verdict = check(entry->estimate.tasks, spawner->task_room, sum_tasks(queue, spawner));
    return verdict.hold ? verdict : check_user(queue, entry);
}
