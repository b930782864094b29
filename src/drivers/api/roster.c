#include "drivers/api/roster.h"

#include <math.h>

#include "base/hash.h"
#include "core/energy/power.h"

/* Each is far past real input: a year of steps, points on a curve, and the watts of a node. */
#define MOST_STEPS 100000
#define MOST_POINTS 256
#define MOST_WATTS 1e6
/* Likewise 30 years in seconds, and the speeds of a core against the usual one. */
#define LONGEST 1e9
#define LEAST_SPEED 0.01
#define MOST_SPEED 100

int64_t roster_name_key(const char *name)
{
    return name && *name ? hash_text(name) : 0;
}

static bool read_history(const json_t *steps, UsageWindow *window, GError **error)
{
    for (size_t i = 0; i < json_array_size(steps); i++) {
        double cores;
        if (!body_read_number(json_array_get(steps, i), 0, ROSTER_MOST_CORES, &cores, error))
            return body_blame_item("cpu", i, error);
        usage_window_add(window, cores, window->request, NULL);
    }
    return true;
}

static bool read_task(const Site *site, json_t *item, DescribedTask *described, GError **error)
{
    const char *id = NULL, *name = NULL;
    json_t *steps = NULL;
    double request = NAN, memory = NAN;
    Task *task = &described->task;
    *described = (DescribedTask){task_new(0, 0, NAN, NULL), json_object_get(item, "id")};
    const Member members[] = {
        BODY_TEXT("id", &id, false),
        BODY_TEXT("name", &name, false),
        BODY_NUMBER("request", &request, false, ROSTER_LEAST_CORES, ROSTER_MOST_CORES),
        BODY_LIST("cpu", &steps, false, MOST_STEPS),
        BODY_NUMBER("memory", &memory, false, 0, BODY_MOST_MEMORY),
        BODY_NUMBER("seconds", &task->seconds, false, 0, LONGEST),
        BODY_NUMBER("deadline", &task->deadline, false, -LONGEST, LONGEST),
        {0}};
    if (!body_read(item, members, error))
        return false;
    const Task *known = id ? site_task(site, id) : NULL;
    if (!known && isnan(request)) {
        body_refuse(error, "is required, unless the id is of a task that is reported as running");
        return body_blame("request", error);
    }
    task->needs[RESOURCE_MEMORY] =
        known && isnan(memory) ? known->needs[RESOURCE_MEMORY] : fmax(memory, 0);
    UsageWindow *window = &task->usage.window;
    if (known && !steps)
        *window = known->usage.window;
    window->name = known && !name ? known->usage.window.name : roster_name_key(name);
    window->request = known && isnan(request) ? task_request(known) : request;
    return read_history(steps, window, error);
}

GArray *roster_tasks(Site *site, const char *name, const json_t *list, GError **error)
{
    g_autoptr(GArray) tasks = g_array_new(false, false, sizeof(DescribedTask));
    g_array_set_size(tasks, (guint)json_array_size(list));
    for (guint i = 0; i < tasks->len; i++)
        if (!read_task(site, json_array_get(list, i), &g_array_index(tasks, DescribedTask, i),
                       error) &&
            !body_blame_item(name, i, error))
            return NULL;
    return g_steal_pointer(&tasks);
}

static bool read_curve(const json_t *points, PowerCurve *curve, GError **error)
{
    curve->count = json_array_size(points);
    curve->points = g_new0(PowerPoint, curve->count);
    for (size_t i = 0; i < curve->count; i++) {
        PowerPoint *point = &curve->points[i];
        const Member members[] = {BODY_NUMBER("load", &point->load, true, 0, 1),
                                  BODY_NUMBER("watts", &point->watts, true, 0, MOST_WATTS),
                                  {0}};
        if (!body_read(json_array_get(points, i), members, error) ||
            (i && point->load <= point[-1].load &&
             !body_refuse(error, "must have a higher load than the point before")))
            return body_blame_item("power", i, error);
    }
    /* No node runs for nothing: zeros stand for unknown. */
    curve->count = power_at(curve, 1) > 0 ? curve->count : 0;
    return true;
}

GArray *roster_node(Site *site, json_t *object, Node *node, GError **error)
{
    const char *name = NULL;
    json_t *power = NULL, *tasks = NULL;
    *node = (Node){.memory = NAN, .speed = 1, .gflops = NAN};
    const Member members[] = {
        BODY_TEXT("name", &name, false),
        BODY_NUMBER("cores", &node->cores, true, ROSTER_LEAST_CORES, ROSTER_MOST_CORES),
        BODY_NUMBER("memory", &node->memory, false, 1, BODY_MOST_MEMORY),
        BODY_NUMBER("speed", &node->speed, false, LEAST_SPEED, MOST_SPEED),
        BODY_LIST("power", &power, false, MOST_POINTS),
        BODY_LIST("tasks", &tasks, false, SITE_MOST_TASKS),
        {0}};
    if (!body_read(object, members, error) || !read_curve(power, &node->curve, error))
        return NULL;
    node->name = g_strdup(name);
    if (!tasks) {
        json_object_set_new(object, "tasks", tasks = json_array());
        g_autoptr(GList) ids = site_ids(site, name);
        for (const GList *id = ids; id; id = id->next)
            json_array_append_new(tasks, json_pack("{ss}", "id", id->data));
    }
    return roster_tasks(site, "tasks", tasks, error);
}
