#include "core/sched/placer.h"

static size_t next_in_turn(Fleet *fleet, const Lodger *task, size_t waiting G_GNUC_UNUSED)
{
    for (size_t i = 1; i <= fleet->count; i++) {
        size_t node = (fleet->latest + i) % fleet->count;
        if (berth_fits(&fleet->berths[node], task))
            return node;
    }
    return NO_NODE;
}

const Placer placer_round_robin = {"round-robin", false, next_in_turn};

size_t placer_place(const Placer *placer, Fleet *fleet, const Lodger *task, size_t waiting)
{
    size_t node = placer->choose(fleet, task, waiting);
    if (node != NO_NODE) {
        fleet_lodge(fleet, node, task);
        fleet->latest = node;
    }
    return node;
}
