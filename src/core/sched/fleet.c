#include "core/sched/fleet.h"

#include <math.h>

#include "base/order.h"
#include "core/energy/power.h"
#include "core/sched/gate.h"

#define HIGH_TAIL 0.1
#define HIGH_RATE 0.002

/* Few nodes are ever looked at closely, so their tallies are made only then. */
typedef struct Ledger {
    GArray *lodgers;
    Tally *tally;
    size_t summed; /* of the lodgers; SIZE_MAX if the tally is from an earlier step */

} Ledger;

static int slowest_first(const void *a, const void *b, void *nodes)
{
    double left = ((const Node *)nodes)[*(const size_t *)a].speed,
           right = ((const Node *)nodes)[*(const size_t *)b].speed;
    return compare_numbers(left, right);
}

Fleet *fleet_new(const Node *nodes, size_t count, PlacementRules rules)
{
    Fleet *fleet = g_new(Fleet, 1);
    *fleet = (Fleet){g_new0(Berth, count), count, g_new(size_t, count), rules, .latest = count - 1};
    for (size_t i = 0; i < count; i++) {
        fleet->berths[i] = (Berth){&nodes[i], .ledger = g_new0(Ledger, 1)};
        fleet->berths[i].ledger->lodgers = g_array_new(false, false, sizeof(Lodger));
        fleet->by_speed[i] = i;
    }
    g_qsort_with_data(fleet->by_speed, (int)count, sizeof(size_t), slowest_first, (void *)nodes);
    fleet->calibration.slowness = risk_controller_slowness(count);
    fleet->high_share = 1;
    fleet_empty(fleet);
    return fleet;
}

void fleet_destroy(Fleet *fleet)
{
    if (!fleet)
        return;
    for (size_t i = 0; i < fleet->count; i++) {
        Ledger *ledger = fleet->berths[i].ledger;
        if (ledger->tally)
            tally_clear(ledger->tally);
        g_free(ledger->tally);
        g_array_unref(ledger->lodgers);
        g_free(ledger);
    }
    g_free(fleet->berths);
    g_free(fleet->by_speed);
    g_free(fleet);
}

void fleet_empty(Fleet *fleet)
{
    for (Berth *berth = fleet->berths; berth < fleet->berths + fleet->count; berth++) {
        double idle = power_at(&berth->node->curve, 0);
        *berth = (Berth){berth->node,
                         .watts = idle,
                         .idle = idle,
                         .log_speed = log(berth->node->speed),
                         .is_full = berth->is_full,
                         .ledger = berth->ledger};
        g_array_set_size(berth->ledger->lodgers, 0);
        berth->ledger->summed = SIZE_MAX;
    }
}

static double most_of(const Lodger *task)
{
    return task->track ? fmax(task->request, task->track->peak / (1 + 1e-6)) : task->request;
}

double fleet_lasting(const Fleet *fleet, const Lodger *task, double speed)
{
    const UsageWindow *track = task->track;
    if (!track)
        return task->request;
    double level = usage_window_mean(track);
    for (size_t i = 0; i < SERIES_LATEST; i++)
        level = MAX(level, track->cpu.latest[i]);
    double beyond = fmax(0, (double)track->age * speed - FLEET_WARM_UP_SECONDS / fleet->rules.step);
    return level + fmax(0, fleet->high_share * task->request - level) / (1 + beyond);
}

void fleet_lodge(Fleet *fleet, size_t node, const Lodger *task)
{
    Berth *berth = &fleet->berths[node];
    berth->tasks++;
    berth->requested += task->request;
    berth->memory += task->memory;
    berth->most += most_of(task);
    berth->lasting += fleet_lasting(fleet, task, berth->node->speed);
    berth->expected += task->track ? mixture_mean(&task->cores[0]) : task->request;
    berth->variance += task->track ? mixture_variance(&task->cores[0]) : 0;
    berth->watts = power_at(&berth->node->curve, berth->expected / berth->node->cores);
    g_array_append_vals(berth->ledger->lodgers, task, task->track ? 1 : 0);
}

static Tally *tally_of(const Fleet *fleet, const Berth *berth)
{
    Ledger *ledger = berth->ledger;
    ledger->tally = ledger->tally ? ledger->tally : g_new0(Tally, 1);
    if (ledger->summed == SIZE_MAX) {
        tally_reset(ledger->tally, berth->node->cores,
                    risk_controller_burst_headroom(&fleet->calibration, fleet->rules.risk));
        ledger->summed = 0;
    }
    for (; ledger->summed < ledger->lodgers->len; ledger->summed++) {
        const Lodger *task = &g_array_index(ledger->lodgers, Lodger, ledger->summed);
        tally_add(ledger->tally, task->cores);
    }
    return ledger->tally;
}

void fleet_observe(Fleet *fleet, size_t node, double served)
{
    Berth *berth = &fleet->berths[node];
    double cores = berth->node->cores;
    for (guint i = 0; i < berth->ledger->lodgers->len; i++) {
        const Lodger *task = &g_array_index(berth->ledger->lodgers, Lodger, i);
        bool is_above = task->track->cpu.latest[0] > fleet->high_share * task->request;
        fleet->high_share += task->track->age ? HIGH_RATE * (is_above - HIGH_TAIL) : 0;
        fleet->high_share = CLAMP(fleet->high_share, 0, 1);
    }
    berth->is_full = gate_is_full(cores, served, berth->requested);
    double surprise = berth->requested > cores
                          ? tally_above(tally_of(fleet, berth), served - GATE_TOLERANCE * cores)
                          : 1;
    risk_controller_observe(&fleet->calibration, berth->is_full && berth->tasks > 1, surprise,
                            fleet->rules.risk);
}

bool fleet_is_safe(Fleet *fleet, size_t node, const Lodger *task)
{
    const Berth *berth = &fleet->berths[node];
    if (berth->most + most_of(task) <= berth->node->cores + FLEET_ROUNDING)
        return true;
    double risk = risk_controller_risk(&fleet->calibration, fleet->rules.risk);
    return !berth->is_full &&
           berth->lasting + fleet_lasting(fleet, task, berth->node->speed) <= berth->node->cores &&
           tally_risk(tally_of(fleet, berth), task->cores, risk) <= risk;
}
