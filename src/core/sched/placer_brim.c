/* The node with the least time^(1 - w) * energy^w to finish the task, among those that can take it
 * within the risk. Both fall with the node's speed, so the task's length need not be known. */

#include <math.h>

#include "core/energy/power.h"
#include "core/sched/placer.h"

/* The overcommitted nodes that get the full test of risk. */
#define MOST_TRIED 8
/* A node is not worth that test unless so many deviations above the mean fit. */
#define LEAST_DEVIATIONS 1.5
#define LEAST_WATTS 0.01
/* Each puts a node behind all that do without it, the second also behind all with the first. */
#define NO_CURVE 1e3
#define LATE 1e6

typedef struct {
    size_t node;
    double cost;
} Offer;

typedef struct {
    const Lodger *task;
    const PlacementRules *rules;
    double mean;
    double variance;
    double
        use; /* over its life. The long tasks, which take most energy, are mostly the busy ones */
    double lasting;
    double waiting;
} Tender;

static double watts_for(const Berth *berth, const Tender *tender)
{
    const Node *node = berth->node;
    /* Tasks that wait are likely to follow it, and to share what it costs to get going. */
    double room = (node->cores - berth->requested) / tender->task->request;
    double group = MAX(1, MIN(room, 1 + tender->waiting));
    double rise = power_at(&node->curve, (berth->expected + group * tender->use) / node->cores) -
                  berth->watts;
    if (tender->rules->stays_on)
        return rise / group;
    /* Any of a node's tasks may be the last, which alone keeps it awake. */
    return rise / group + berth->idle / ((double)berth->tasks + group);
}

static double cost_of(const Berth *berth, const Tender *tender)
{
    double speed = berth->log_speed, weight = tender->rules->energy_weight;
    if (berth_is_late(berth, tender->task))
        return LATE - speed;
    if (isnan(berth->idle))
        return (weight > 0 ? NO_CURVE : 0) - speed;
    double watts = watts_for(berth, tender);
    return weight * logf((float)MAX(watts, LEAST_WATTS)) - speed;
}

double placer_brim_cost(const Node *node, const PlacementRules *rules)
{
    double idle = power_at(&node->curve, 0);
    Berth berth = {node, .watts = idle, .idle = idle, .log_speed = log(node->speed)};
    Lodger task = {1, 0, NAN, NAN, .track = NULL};
    return cost_of(&berth, &(Tender){&task, rules, .use = 1, .waiting = INFINITY});
}

static bool is_worth_trying(const Berth *berth, const Tender *tender)
{
    double spare = berth->node->cores - berth->expected - tender->mean;
    return berth->lasting + tender->lasting <= berth->node->cores && spare >= 0 &&
           spare * spare >=
               LEAST_DEVIATIONS * LEAST_DEVIATIONS * (berth->variance + tender->variance);
}

static size_t choose(Fleet *fleet, const Lodger *task, size_t waiting)
{
    double mean = mixture_mean(&task->cores[0]);
    Tender tender = {task,
                     &fleet->rules,
                     mean,
                     mixture_variance(&task->cores[0]),
                     (mean + task->request) / 2,
                     fleet_lasting(fleet, task, 1),
                     (double)waiting};
    Offer sure = {NO_NODE, INFINITY}, tried[MOST_TRIED + 1];
    size_t count = 0;
    for (size_t node = 0; node < fleet->count; node++) {
        const Berth *berth = &fleet->berths[node];
        bool is_sure = berth->most + task->request <= berth->node->cores + FLEET_ROUNDING;
        if (!berth_could_hold(berth, task) || !(is_sure || is_worth_trying(berth, &tender)))
            continue;
        Offer offer = {node, cost_of(berth, &tender)};
        if (offer.cost >= sure.cost)
            continue;
        if (is_sure) {
            sure = offer;
            continue;
        }
        size_t place = count;
        for (; place && tried[place - 1].cost > offer.cost; place--)
            tried[place] = tried[place - 1];
        tried[place] = offer;
        count += count < MOST_TRIED;
    }
    for (size_t i = 0; i < count && tried[i].cost < sure.cost; i++)
        if (fleet_is_safe(fleet, tried[i].node, task))
            return tried[i].node;
    return sure.node;
}

const Placer placer_brim = {"brim", true, choose};
