#pragma once

/* What the files of this folder share. The store is the queue itself: memory holds only the
 * running jobs, the next few of each lane, and changes on their way to the store. */

#include "core/runtime/duration.h"
#include "core/sched/provision.h"
#include "core/sched/scheduler.h"
#include "drivers/learn/history.h"
#include "drivers/learn/trained.h"
#include "drivers/queue/builds.h"
#include "drivers/queue/host_monitor.h"
#include "drivers/queue/queue.h"
#include "drivers/queue/wattage.h"
#include "drivers/watch/watch.h"
#include "io/host/command_tree.h"
#include "io/host/meter.h"
#include "io/host/supervised.h"
#include "io/net/channel.h"

#define QUEUE_PAUSED_SWITCH "paused"
#define QUEUE_DRAINING_SWITCH "draining"

/* A set of surroundings that jobs or clients have, and the process that starts jobs in them. */
typedef struct {
    Queue *queue;
    int references;
    Surroundings surroundings;
    Cgroups *cgroups;
    const char *cgroup_path; /* where its jobs get cgroups of their own; NULL for nowhere */
    int cgroup;
    Pool pool;                 /* what pids.max leaves for its jobs */
    const char *logout_danger; /* NULL for none */

    int socket; /* -1 while it is not connected */
    guint watch;
    bool is_absent;   /* it was not there, and no client has started it since */
    bool is_stranded; /* it has jobs that no spawner can start */
    double connected_at;
    double needed_at;
    char *trouble; /* why the latest job did not begin */
    double trouble_since;
    double rests_until;
} Spawner;

/* An open `brim run`. */
typedef struct {
    int64_t unfinished;
    int64_t failures;
    int64_t running;
    int64_t most_running;
    int64_t steps;
    int64_t overloaded_steps;
    int64_t paused; /* these three are as in RunView */
    int64_t crowd_failures;
    int64_t crowd_limit;
    bool ran_this_step;
    bool followed;
    bool awaits_input;   /* its client may add more jobs */
    int64_t last_number; /* of the jobs that it has */
    bool suspended;
    char *halted;
    double ran_at; /* when it last got or ended a job */
    double client_cpu_time;
    /* Log run times of its jobs, for the ETA of those that are like none. */
    size_t timed;
    double log_sum;
    double log_squares;
} Progress;

typedef struct Broker Broker;

/* A batch, for as long as any of its jobs is in memory. */
typedef struct {
    Queue *queue;
    int references;
    Batch *batch;
    Spawner *spawner; /* of its caller */
    Zone *zone;
    Broker *broker;          /* NULL unless it has work on Slurm */
    const NamedGroup *named; /* NULL for none */
    double wanted[RESOURCE_KINDS];
    int16_t existing[RESOURCE_KINDS];
    char **environment; /* NULL until a job starts, or a run's client has sent it */
    Progress *run;      /* NULL unless it is an open run */
    Limits limits;
    Owner own; /* if batch_is_own_owner. All other jobs together are one more owner */
} Group;

/* A node that a batch holds on Slurm, or has asked for. */
typedef struct {
    Broker *broker;
    AllocationState state;
    GPtrArray *actives;   /* oldest first, and not among the queue's */
    Scheduler *scheduler; /* NULL until it is ready, as are the next six */
    NodeState *node;
    RiskController calibration;
    AllocationTerms terms;
    Limits limits;
    Pool pool;
    Owner owner;
    int64_t asked_for;   /* the job that was first then */
    double cost;         /* in energy and time; INFINITY if unknown */
    double period;       /* between its worker's reports */
    double core_seconds; /* that its jobs demanded since the latest */
    double opened_at;
    double reported_at;
    double busy_at; /* when a job last ended there */
    double retry_at;
    double rests_until;
    double look_deep_at;
    Hold hold;       /* the latest verdict on the batch's first job */
    bool has_news;   /* for its scheduler */
    bool is_starved; /* no job could be offered to it */
    bool has_run_job;
    bool has_ended_job;
    bool has_failed_its_job; /* it could not take the very job that it was asked for */
    bool is_released;
} Allocation;

typedef struct {
    double cost;
    double speed;
} NodeCost;

/* A batch on Slurm, and the process that holds its allocations. */
struct Broker {
    Group *group;
    Channel *channel;       /* NULL while it is not connected */
    char *life;             /* as its jobs have it for their boot; NULL until it has said */
    GPtrArray *allocations; /* the cheapest first */
    GHashTable *by_number;
    Allocation *unplaced;   /* has an earlier daemon's jobs, until the broker says where they are */
    GHashTable *costs;      /* NodeCost, by name */
    GHashTable *used_nodes; /* of the user's own allocation: those in use, and those that failed */
    double least_speed;
    JobNeeds needs;      /* of the first jobs that wait */
    int64_t planned_for; /* the very first */
    double planned_at;
    double counted_at;
    double wanted_at; /* when a job was last there to start */
    double waiting;
    int64_t running;
    int64_t last_number;
    double ready; /* allocations, and their cores */
    double cores;
    double most_ready;
    double allocated; /* core seconds of those that have ended */
    char *trouble;    /* why the latest request or start came to nothing */
    double rests_until;
    int failures; /* in a row */
};

/* A job as the scheduler sees it. */
typedef struct {
    Task task; /* first, so that a pointer to it is one to the Entry or Active */
    Run run;
    Duration duration;
} JobTask;

/* A waiting job near the front of its lane. */
typedef struct {
    JobTask own;
    Job *job;
    Group *group;
    bool is_first;
} Entry;

/* A command of `brim exec`. */
typedef struct {
    int64_t id;
    int64_t batch;
    int64_t outer; /* the job that it is inside, or 0 */
    CommandTree *tree;
    Build *build;
    char *label;
    Record record;   /* once it runs */
    int pid;         /* of its client */
    bool is_adopted; /* it started under an earlier daemon */
    bool is_set_aside;
    bool is_suspended; /* its client is stopped */
} Exec;

/* A running job. */
typedef struct {
    JobTask own;
    Job *job;
    Group *group;
    Spawner *spawner;       /* that started it */
    Supervised *supervised; /* NULL if it has one of the next two */
    Exec *exec;
    Allocation *allocation; /* with it, the job has no spawner and no meter */
    Meter *meter;
    EnergyBill bill;
    double memory; /* at the latest sample, as are the next two */
    double processes;
    double demand;
    double outer_memory; /* the most that it held with the commands inside it */
    guint watch;
    int waiters;    /* its `brim wait`s */
    int inner;      /* its `brim exec`s */
    bool had_inner; /* since the latest sample */
    bool is_outer;  /* it has ever had one */
    bool is_stopped;
    bool was_paused; /* by the scheduler */
    bool is_weighed; /* its cgroup has the least CPU weight */
} Active;

typedef struct {
    GSourceFunc callback;
    double due;
    guint source;
} Timer;

struct Queue {
    const Home *home;
    QueueListener listener;
    Store *store;
    History *history;
    Trained trained;
    Forecaster forecaster;
    RiskController calibration;
    Scheduler *scheduler;
    HostMonitor *monitor;
    Wattage *wattage;   /* NULL while nothing runs, or unless the machine is attested */
    Watch *watch;       /* NULL for none */
    GArray *neighbours; /* as the watch last gave them */

    GPtrArray *spawners;
    Spawner *own_spawner; /* of the daemon's surroundings */
    int spawner_program;
    guint reviewer;
    char *boot; /* as Surroundings have it */

    GHashTable *groups;       /* by batch */
    GHashTable *named_groups; /* by name */
    GPtrArray *resource_names;
    GPtrArray *runs; /* Group */
    Owner submitted;
    GPtrArray *brokers;
    GPtrArray *actives;        /* of this machine, oldest first */
    GHashTable *actives_by_id; /* those on Slurm too */
    GHashTable *execs;         /* by id */
    GPtrArray *builds;
    int64_t steps; /* in which jobs ran */
    int64_t overloaded_steps;
    double stated_risks; /* summed over the steps */
    double runnable;     /* threads on the machine, at the latest forecast of its load */
    double runnable_at;

    GPtrArray *lanes;
    double cancelling_until; /* submitted jobs wait while a long cancel goes on */
    double look_deep_at;     /* when to look past the first job of each lane again */

    GHashTable *changed; /* Job by id, until the store has it */
    GArray *closing;
    char *trouble; /* why nothing can start */
    double trouble_since;

    struct Outlook *outlook; /* while a listing lasts */
    Timer ticker;
    double tick_floor; /* the shortest period that measuring can afford */
    Timer dispatcher;
    Timer memory_guard;

    bool has_tried_wattage;
    bool paused;
    bool draining; /* while paused: running jobs go on */
    bool uses_cgroups;
    bool has_read_processes;
    bool lanes_are_stale;
    bool has_unsettled; /* the store may have dependants that have yet to follow */
};

static inline Active *active_find(const Queue *queue, int64_t id)
{
    return g_hash_table_lookup(queue->actives_by_id, &id);
}

static inline Scheduler *active_scheduler(const Active *active)
{
    return active->allocation ? active->allocation->scheduler : active->group->queue->scheduler;
}

/* Sends its worker an "order", a "pace" or a "release". */
static inline void allocation_tell(const Allocation *allocation, const char *verb, int64_t job,
                                   int64_t value)
{
    if (allocation->state.number)
        channel_tell(allocation->broker->channel, verb, remote_note_fields,
                     &(RemoteNote){allocation->state.number, job, value});
}
