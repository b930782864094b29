#include "drivers/api/roster.h"

#include <math.h>

#include "base/hash.h"
#include "core/energy/power.h"

#define MOST_STEPS 100000
#define MOST_POINTS 256
#define MOST_WATTS 1e6
#define LONGEST 1e9
#define LEAST_SPEED 0.01
#define MOST_SPEED 100

int64_t roster_name_key(const char *name)
{
    return name && *name ? hash_text(name) : 0;
}

static bool read_history(const json_t *steps, UsageWindow *track, GError **error)
{
    for (size_t i = 0; i < json_array_size(steps); i++) {
        double cores;
        if (!body_read_number(json_array_get(steps, i), 0, ROSTER_MOST_CORES, &cores, error))
            return body_blame_item("cpu", i, error);
        usage_window_add(track, cores, track->request, NULL);
    }
    return true;
}

static bool read_task(const Site *site, json_t *item, Entrant *task, GError **error)
{
    const char *id = NULL, *name = NULL;
    json_t *steps = NULL;
    Lodger *lodger = &task->lodger;
    *lodger = (Lodger){NAN, NAN, NAN, NAN, .track = &task->track};
    const Member members[] = {
        BODY_TEXT("id", &id, false),
        BODY_TEXT("name", &name, false),
        BODY_NUMBER("request", &lodger->request, false, ROSTER_LEAST_CORES, ROSTER_MOST_CORES),
        BODY_LIST("cpu", &steps, false, MOST_STEPS),
        BODY_NUMBER("memory", &lodger->memory, false, 0, BODY_MOST_MEMORY),
        BODY_NUMBER("seconds", &lodger->seconds, false, 0, LONGEST),
        BODY_NUMBER("deadline", &lodger->deadline, false, -LONGEST, LONGEST),
        {0}};
    if (!body_read(item, members, error))
        return false;
    task->id = json_object_get(item, "id");
    double memory = 0;
    const UsageWindow *known = id ? site_track(site, id, &memory) : NULL;
    lodger->memory = isnan(lodger->memory) ? memory : lodger->memory;
    if (!known && isnan(lodger->request)) {
        body_refuse(error, "is required, unless the id is of a task that is reported as running");
        return body_blame("request", error);
    }
    if (known && !steps)
        task->track = *known;
    task->track.name = known && !name ? known->name : roster_name_key(name);
    task->track.request = lodger->request =
        known && isnan(lodger->request) ? known->request : lodger->request;
    return read_history(steps, &task->track, error);
}

GArray *roster_tasks(Site *site, const char *name, const json_t *list, GError **error)
{
    /* Its size is final, since each lodger points to the track beside it. */
    g_autoptr(GArray) tasks = g_array_new(false, true, sizeof(Entrant));
    g_array_set_size(tasks, (guint)json_array_size(list));
    const UsageLearner *usage_learner = tasks->len ? site_usage_learner(site) : NULL;
    for (guint i = 0; i < tasks->len; i++) {
        Entrant *task = &g_array_index(tasks, Entrant, i);
        if (!read_task(site, json_array_get(list, i), task, error) &&
            !body_blame_item(name, i, error))
            return NULL;
        usage_learner_foresee(usage_learner, &task->track, &task->model_forecast);
        model_forecast_for_admission(&task->model_forecast, task->lodger.cores);
    }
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
