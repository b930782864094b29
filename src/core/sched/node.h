#pragma once

/* One machine, or the part of one that some tasks are confined to, with the tasks on it. */

#include <sched.h>

#include "base/node.h"
#include "core/sched/demand_sum.h"
#include "core/sched/terms.h"

/* Sums of doubles that differ by less are equal. */
#define NODE_ROUNDING 1e-9

struct NodeState {
    /* The driver keeps these up to date. */
    double cores;
    double others;                /* the cores that other work uses, beside foreign tasks */
    const Node *spec;             /* for placement; else it may be NULL */
    const AllocationTerms *terms; /* NULL if it is held for good */
    const cpu_set_t *cpus;  /* nodes with CPUs in common count each other's tasks; NULL for none */
    int64_t quota;          /* the same for nodes that one cgroup quota limits */
    double memory_pressure; /* the share of time that something stalled on memory */
    double io_pressure;
    double idle; /* the cores that nothing used in the latest interval; a start resets it */
    int rivals;  /* other schedulers that have tasks waiting for these cores */

    /* The scheduler keeps the rest. */
    bool is_full;     /* in the last step, and the driver cannot see demand beyond that */
    int surges;       /* the latest samples in a row with demand far above its cores */
    int paused;       /* its foreground tasks that the scheduler has paused */
    int guarded;      /* its tasks that are steps of a build */
    bool has_resumed; /* one of those, which has yet to show what it uses now */
    guint index;      /* among the scheduler's nodes */
    double requested; /* by its own tasks that run */
    double watts;     /* at the expected use; NAN if unknown, as is the next */
    double idle_watts;
    double log_speed;
    double base_load;     /* the cores of other work that its watts include */
    double within_quota;  /* the cores that foreground tasks under its quota demand */
    double outside_quota; /* and those that others do */
    double delay;         /* smoothed seconds of queueing for each second of the tasks' own */
    DemandSum sums[2];    /* for a foreground task, and for a background one */
    GPtrArray *tasks;     /* its own, oldest first */
    GPtrArray *sharers;   /* the nodes that count its tasks, itself first */
    struct {
        double length;
        double seconds;
        double demand; /* in core seconds, as is the next */
        double error;  /* by which the tasks passed their forecasts */
        double wall;   /* summed over the tasks, as is the next */
        double unqueued;
        bool is_bet; /* more than one task a core ran in it, or other work did */
    } step;          /* that is filling */
    Pool pool;
};

/* The one definition of overload. A driver that sees only what was served counts a full node too,
 * unless the requests fill it exactly. */
static inline bool is_overload(double demand, double cores, double margin, bool sees_demand,
                               double requested)
{
    double most = cores * (1 + margin);
    return sees_demand ? demand > most + NODE_ROUNDING
                       : demand > most - NODE_ROUNDING && fabs(requested - most) > NODE_ROUNDING;
}

NodeState *node_new(double cores, const Node *spec, const cpu_set_t *cpus, int64_t quota);
void node_destroy(NodeState *node);
/* For a driver that learns late what a node is, or whose nodes draw power for other work too. */
void node_set_spec(NodeState *node, const Node *spec, double base_load);
/* With so many cores more in use than are expected now. The node must have a spec. */
double node_watts(const NodeState *node, double more);
/* Makes two nodes count each other's tasks, if they have CPUs in common. */
void node_meet(NodeState *node, NodeState *other);

/* Puts a task's CPU demand into the sums of its node and the sharers (1), or takes it out (-1). */
void node_count(const Task *task, int sign);
/* Says that a task that is counted has a new forecast. */
void node_recount(const Task *task, const Demand *before);
/* Whether a task on some node is in the sum that a candidate on this one is checked against. */
bool node_counts(const NodeState *node, const Task *candidate, const Task *task);

/* The tasks that make one a core. */
static inline double node_slots(const NodeState *node)
{
    return fmax(1, ceil(node->cores));
}

/* The tasks among which the node's memory is shared, while nothing is known of this one. */
static inline double node_slots_for(const NodeState *node, const Task *task)
{
    return fmax(node_slots(node), task->limits->is_exact ? task->limits->max_tasks : 0);
}

/* Whether the task would be among those that one job a core, or an exact number, runs. */
static inline bool node_has_slot(const NodeState *node, const Task *task)
{
    return task->limits->is_exact || node->sums[task->is_background].slots + task_slots(task) <=
                                         node_slots(node) + NODE_ROUNDING;
}

/* Whether more tasks than one a core have started on it, background ones included. */
static inline bool node_is_beyond_slots(const NodeState *node)
{
    return node->sums[node->cpus != NULL].slots > node_slots(node) + NODE_ROUNDING;
}

/* Whether a task on it may have to be paused for memory. */
static inline bool node_is_guarded(const NodeState *node)
{
    return node_is_beyond_slots(node) || (node->guarded && node->tasks->len > 1);
}

/* The cores that other work uses, foreign tasks included. */
static inline double node_other_work(const NodeState *node)
{
    return node->others + node->sums[0].foreign;
}

/* The cores that a task with these limits may count on. */
double node_cores(const NodeState *node, const Limits *limits);
/* The demand of tasks above which it is overloaded. */
double node_capacity(const NodeState *node, const Limits *limits);

/* Whether the node is wide enough and has the memory free; and whether the requests fit too. */
static inline bool node_could_hold(const NodeState *node, const Task *task)
{
    return task_request(task) <= node->cores &&
           node->pool.used[RESOURCE_MEMORY] + task->needs[RESOURCE_MEMORY] <=
               node->pool.capacity[RESOURCE_MEMORY];
}

static inline bool node_fits_request(const NodeState *node, const Task *task)
{
    return node->requested + task_request(task) <= node->cores + NODE_ROUNDING &&
           node_could_hold(node, task);
}

static inline bool node_is_late(const NodeState *node, const Task *task)
{
    return isfinite(task->seconds) && task->seconds > task->deadline * node->spec->speed;
}
