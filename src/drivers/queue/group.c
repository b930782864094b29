#include "drivers/queue/group.h"

#include <math.h>

#include "base/cpus.h"
#include "drivers/queue/neighbours.h"
#include "drivers/queue/resources.h"
#include "drivers/queue/spawners.h"
#include "io/store/batches.h"

#define JOBS_PER_CORE 128
#define MOST_JOBS 1024

bool group_batch_is_sound(const Batch *batch)
{
    cpu_set_t cpus;
    return batch->directory && cpus_parse(batch->affinity, &cpus) && batch->risk > 0 &&
           batch->risk < 1 && batch->margin >= 0 && batch->leave_cpus >= 0 && !(batch->cpus < 0) &&
           !isinf(batch->cpus);
}

Group *group_get(Queue *queue, int64_t batch)
{
    Group *known = g_hash_table_lookup(queue->groups, &batch);
    if (known)
        return group_ref(known);
    g_autoptr(Batch) stored = store_batch(queue->store, batch);
    Group group = {.queue = queue, .references = 1};
    if (!stored || !group_batch_is_sound(stored) ||
        !resources_parse(queue, stored->resources, group.wanted, group.existing))
        return NULL;
    group.spawner = spawners_find(queue, stored->surroundings);
    if (!group.spawner)
        return NULL;
    group.spawner->references++;
    group.zone = monitor_zone(queue->monitor, stored->affinity, &group.spawner->surroundings);
    group.batch = g_steal_pointer(&stored);
    known = g_memdup2(&group, sizeof group);
    g_hash_table_insert(queue->groups, &known->batch->id, known);
    return known;
}

/* Each config keeps to the limit, but jobs may have been submitted under several. */
const char *group_flaw(Queue *queue, int64_t batch)
{
    g_autoptr(Batch) stored = store_batch(queue->store, batch);
    return stored && group_batch_is_sound(stored) && queue->resource_names->len == RESOURCE_KINDS
               ? "over " G_STRINGIFY(RESOURCE_KINDS) " kinds of resource were in use at once"
               : GROUP_DAMAGED;
}

Group *group_ref(Group *group)
{
    group->references++;
    return group;
}

void group_unref(Group *group)
{
    if (!group || --group->references)
        return;
    g_hash_table_remove(group->queue->groups, &group->batch->id);
    group->spawner->references--;
    batch_destroy(group->batch);
    g_strfreev(group->environment);
    if (group->run)
        g_free(group->run->halted);
    g_free(group->run);
    g_free(group);
}

Owner *group_owner(Group *group)
{
    return group->batch->attached ? &group->own : &group->queue->submitted;
}

static Outside outside_of(const Group *group)
{
    const GPtrArray *actives = group->queue->actives;
    Outside outside = {.has_all_jobs = true};
    for (guint i = 0; i < actives->len; i++) {
        const Active *active = actives->pdata[i];
        const Load *load = &active->estimate.load;
        const Zone *zone = active->group->zone;
        if (zone->limits == group->zone->limits) {
            outside.has_all_jobs = false;
            continue;
        }
        outside.memory += load->memory;
        if (!load->background && cpus_overlap(&zone->cpus, &group->zone->cpus))
            outside.cores += load_cores(load);
    }
    return outside;
}

Room group_room(const Group *group)
{
    Room room = monitor_room(group->queue->monitor, group->zone, group->batch, outside_of(group));
    room.others = neighbours_rest(group);
    memcpy(room.resources, group->existing, sizeof room.resources);
    return room;
}

int64_t group_ceiling(const Group *group)
{
    if (group->batch->max_jobs > 0)
        return group->batch->max_jobs;
    return (int64_t)fmin(JOBS_PER_CORE * ceil(group->zone->cores), MOST_JOBS);
}
