#pragma once

/* A task, as the scheduler sees it. Its driver owns it, and must not move it while it runs. */

#include "base/resource.h"
#include "core/cpu/forecaster.h"
#include "core/memory/need.h"
#include "core/sched/verdict.h"

/* A machine, and the cgroups that limit memory and processes. */
#define TASK_POOLS 3

typedef struct NodeState NodeState;

/* A supply of resources that some tasks share. */
typedef struct {
    double capacity[RESOURCES]; /* for those tasks, running ones included */
    double others[RESOURCES];   /* what other work holds, which counts against a task's own limit */
    double used[RESOURCES];     /* the scheduler keeps this and the rest */
    MemoryNeed memory;          /* summed over the tasks */
    int tasks;                  /* that are not blocked */
} Pool;

/* Whoever competes for the machine as one. The scheduler keeps it, from zeroed memory. */
typedef struct {
    double cores;
    int tasks[2]; /* in the foreground, and in the background */
    double last_start;
} Owner;

/* What the user has stated. It may differ from task to task. */
typedef struct {
    double risk;
    double margin; /* overload is demand more than this share above the cores */
    double leave_cpus;
    double leave_memory;
    double max_tasks;       /* of its owner at once; 0 for any number */
    double most[RESOURCES]; /* that may be in use when it starts; 0 for no limit */
    double delay;           /* seconds from one start of its owner to the next */
    bool is_exact;          /* max_tasks are to run, whatever the CPU and like tasks say */
    /* One a core runs beside any other work, and gives way to it. Even those are paused as their
     * memory grows. */
    bool is_build_step;
} Limits;

/* The cores that a task counts at by itself, and when like tasks rise with it. */
typedef struct {
    double alone;
    double together;
} CohortDemand;

/* What a task adds to its node's sums, in cores. It follows from the forecast. */
typedef struct {
    double mean; /* in the next step, as are the next two */
    double variance;
    double bursts;
    double highest; /* of its means at any horizon and for life */
    double most;    /* its request, or more where it may use more */
    int64_t cohort;
    CohortDemand first_step;
    CohortDemand life;
} Demand;

typedef enum {
    TASK_WAITING,
    TASK_RUNNING,
    TASK_PAUSED,    /* by the scheduler, so its demand still counts against starting more */
    TASK_SUSPENDED, /* by its driver: it keeps its resources, and counts for no CPU */
} TaskState;

typedef struct {
    /* The driver sets these after task_init. */
    int64_t id;
    int64_t priority;
    int64_t rank; /* among one owner's tasks, the higher goes first */
    const Limits *limits;
    NodeState *node;         /* NULL lets the placer choose */
    Owner *owner;            /* or NULL */
    Pool *pools[TASK_POOLS]; /* beside its node's own; each may be NULL */
    const Run *run;          /* what the driver measures of it; NULL for a task with no command */
    double stated_memory;    /* NAN for none, as in the next two */
    double time_limit;
    double deadline;    /* seconds from now */
    size_t backlog;     /* about how many tasks wait behind it */
    bool is_background; /* it gives way, so other tasks do not count its CPU */
    bool can_weigh;     /* the driver can lower its CPU weight, and raise it again */
    bool is_foreign;    /* someone else's process, whose forecast and end the driver supplies */

    /* The scheduler renews these where it has evidence, and else leaves what the driver set. */
    TaskUsage usage;
    Forecast forecast;
    double needs[RESOURCES]; /* high bounds */
    double seconds;          /* still to run; INFINITY if unknown */
    TaskState state;
    bool is_blocked; /* it cannot end before some waiting task has */
    bool delegates;  /* its work is done by other tasks, so it holds no memory of its own */

    /* The rest is the scheduler's alone. */
    bool is_repeat;  /* this very command has ended well, with as much memory as it now has */
    bool gives_way;  /* it has only the CPU that other tasks leave */
    int first_crowd; /* like tasks running, at its start */
    Hold paused_for; /* HOLD_RESOURCE or HOLD_CPU, or HOLD_NONE if it is to run */
    Verdict verdict; /* the latest on starting it */
    Demand demand;
    MemoryNeed memory;
    double held_memory; /* at the latest sample, as is the next */
    double latest_cores;
    double level_memory; /* what it held when that last grew, and its age then */
    double grew_at;
    double length;       /* the seconds that its whole run is expected to take; NAN if unknown */
    double high_length;  /* that it passes with its risk. It is known only on an allocation */
    double estimated_at; /* a time while it waits, and an age once it runs */
    double age;          /* the seconds in which it was sampled */
    double started_at;
    double expected_end;
    double paused_at;
    int64_t passed;                       /* the task that it overtook by ending first, or 0 */
    double company[MATCH_LEVELS];         /* like tasks running, at the latest sample */
    double company_seconds[MATCH_LEVELS]; /* the same, summed over its age */
    GList stale_link;
    GList similar_links[MATCH_LEVELS];
} Task;

typedef struct {
    Task *const *at;
    size_t count;
} Tasks;

/* A waiting task that counts at its stated request. name is 0 for none. */
Task task_new(int64_t id, int64_t name, double request, const Limits *limits);
void task_clear(Task *task);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Task, task_clear)
/* Sets the forecast, and the demand with it. */
void task_set_forecast(Task *task, const Forecast *forecast);

/* A pool with no limits, and nothing in use. */
Pool pool_new(void);
/* Adds a task to the sums (1), or takes it out (-1). */
void pool_count(Pool *pool, const Task *task, int sign);
/* How much of a resource the pool has for its tasks, running ones included, by these limits. */
double pool_room(const Pool *pool, const Limits *limits, size_t resource);
/* The memory that the tightest of its pools has for its tasks. */
double task_memory_room(const Task *task);

static inline double task_request(const Task *task)
{
    return task->usage.window.request;
}

/* The cores that it counts as, where one job a core is the measure. */
static inline double task_slots(const Task *task)
{
    return task->is_foreign ? 0 : fmax(1, task_request(task));
}

/* Its expected demand in the next step. */
static inline double task_cores(const Task *task)
{
    return task->state > TASK_RUNNING ? 0 : task->demand.mean;
}
