#include "drivers/queue/named_groups.h"

#include "io/store/batches.h"

static void destroy(void *named)
{
    fields_clear(named_group_fields, named);
    g_free(named);
}

void named_groups_open(Queue *queue)
{
    queue->named_groups = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, destroy);
    g_autoptr(GArray) stored = store_named_groups(queue->store);
    for (guint i = 0; i < stored->len; i++) {
        NamedGroup *named = g_memdup2(&g_array_index(stored, NamedGroup, i), sizeof *named);
        g_hash_table_replace(queue->named_groups, named->name, named);
    }
}

NamedGroup *named_group_find(Queue *queue, const char *name)
{
    NamedGroup *named = name ? g_hash_table_lookup(queue->named_groups, name) : NULL;
    if (name && !named) {
        named = g_memdup2(&(NamedGroup){.name = g_strdup(name)}, sizeof *named);
        g_hash_table_insert(queue->named_groups, named->name, named);
    }
    return named;
}

bool named_group_is_closed(const Group *group)
{
    return group->named && group->named->flow != FLOW_OPEN;
}

bool named_group_is_full(const Group *group)
{
    if (!group->named || !group->named->limit)
        return false;
    const GPtrArray *actives = group->queue->actives;
    int64_t running = 0;
    /* A job in `brim wait` leaves its place to those that it waits for. */
    for (guint i = 0; i < actives->len; i++) {
        const Active *active = actives->pdata[i];
        running += active->group->named == group->named && !active->waiters &&
                   !(active->exec && active->inner);
    }
    for (guint i = 0; i < group->queue->brokers->len; i++) {
        const Broker *broker = group->queue->brokers->pdata[i];
        running += broker->group->named == group->named ? broker->running : 0;
    }
    return running >= group->named->limit;
}

char *named_group_explain(Group *group, bool has_started)
{
    const NamedGroup *named = group->named;
    if (named && named->flow > (has_started ? FLOW_DRAINING : FLOW_OPEN))
        return g_strdup_printf("its group is %s; `brim resume --group %s` lifts that",
                               named->flow == FLOW_PAUSED ? "paused" : "draining", named->name);
    return named && !has_started && named_group_is_full(group)
               ? g_strdup_printf("its group %s runs as many jobs as its limit of %" G_GINT64_FORMAT
                                 " allows",
                                 named->name, named->limit)
               : NULL;
}
