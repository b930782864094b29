/* Reads a report of what tasks have used in one step. */

#include "drivers/api/decisions.h"
#include "drivers/api/roster.h"
#include "io/host/clock.h"

/* A sample can be somewhat too high. Past this it is in another unit, and would spoil the model. */
#define MOST_NODES_USED 2

static bool read_use(json_t *item, GHashTable *ids, const NodeUse *node, GError **error)
{
    TaskUse use = {0};
    const char *name = NULL;
    const Member members[] = {
        BODY_TEXT("id", &use.id, true),
        BODY_TEXT("name", &name, false),
        BODY_NUMBER("request", &use.request, true, ROSTER_LEAST_CORES, ROSTER_MOST_CORES),
        BODY_NUMBER("cpu", &use.cores, true, 0, MOST_NODES_USED * node->cores),
        BODY_NUMBER("memory", &use.memory, false, 0, BODY_MOST_MEMORY),
        {0}};
    if (!body_read(item, members, error))
        return false;
    use.name = roster_name_key(name);
    g_array_append_val(node->tasks, use);
    return g_hash_table_add(ids, (char *)use.id) || body_refuse(error, "needs an id of its own");
}

static bool read_node(json_t *item, GHashTable *names, GHashTable *ids, NodeUse *node,
                      GError **error)
{
    json_t *tasks = NULL;
    const Member members[] = {
        BODY_TEXT("name", &node->name, true),
        BODY_NUMBER("cores", &node->cores, true, ROSTER_LEAST_CORES, ROSTER_MOST_CORES),
        BODY_LIST("tasks", &tasks, true, SITE_MOST_TASKS),
        {0}};
    if (!body_read(item, members, error))
        return false;
    node->tasks = g_array_new(false, false, sizeof(TaskUse));
    for (size_t i = 0; i < json_array_size(tasks); i++)
        if (!read_use(json_array_get(tasks, i), ids, node, error))
            return body_blame_item("tasks", i, error);
    return g_hash_table_add(names, (char *)node->name) ||
           body_refuse(error, "needs a name of its own");
}

static void node_use_clear(void *node)
{
    g_clear_pointer(&((NodeUse *)node)->tasks, g_array_unref);
}

json_t *decision_usage(Site *site, const Settings *settings, json_t *body, GError **error)
{
    UseReport report = {
        .step = DECISIONS_USUAL_STEP, .risk = settings->risk, .now = clock_steady()};
    json_t *list = NULL;
    const Member members[] = {BODY_LIST("nodes", &list, true, SITE_MOST_NODES),
                              DECISIONS_RISK(&report.risk),
                              DECISIONS_STEP(&report.step),
                              {0}};
    if (!body_read(body, members, error))
        return NULL;
    g_autoptr(GArray) nodes = g_array_new(false, true, sizeof(NodeUse));
    g_array_set_clear_func(nodes, node_use_clear);
    g_array_set_size(nodes, (guint)json_array_size(list));
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < nodes->len; i++)
        if (!read_node(json_array_get(list, i), names, ids, &g_array_index(nodes, NodeUse, i),
                       error) &&
            !body_blame_item("nodes", i, error))
            return NULL;
    report.nodes = (const NodeUse *)nodes->data;
    report.count = nodes->len;
    if (!site_observe(site, &report, error))
        return NULL;
    return json_pack("{sI sI}", "nodes", (json_int_t)site_totals(site).nodes, "tasks",
                     (json_int_t)site_totals(site).tasks);
}
