#include "drivers/api/decisions.h"

#include <math.h>

#include "core/sched/constraints.h"
#include "core/sched/placer.h"
#include "drivers/api/roster.h"
#include "io/report/json.h"

/* A range goes from this quantile to its mirror, as do all that brim shows. */
#define TAIL 0.05
/* Cores are given to a millionth. */
#define ROUNDING 1e6

/* The forecasts work in floats, whose later digits are noise. */
static json_t *json_of_cores(double cores)
{
    return json_of_real(round(cores * ROUNDING) / ROUNDING);
}

static json_t *forecast_of(const DescribedTask *task, const UsageLearner *learner)
{
    const UsageWindow *window = &task->task.usage.window;
    ModelForecast forecast;
    usage_learner_forecast(learner, NULL, window, &forecast);
    json_t *steps = json_array();
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++) {
        Mixture use = model_forecast_use(&forecast, horizon, false);
        json_array_append_new(steps, json_pack("{si so so so}", "ahead", (int)horizon + 1, "cores",
                                               json_of_cores(mixture_mean(&use)), "low",
                                               json_of_cores(mixture_quantile(&use, TAIL)), "high",
                                               json_of_cores(mixture_quantile(&use, 1 - TAIL))));
    }
    return json_pack("{sO? so ss}", "id", task->id, "steps", steps, "basis",
                     learner->is_ready ? "the trained model"
                     : window->age     ? "its own latest steps"
                                       : "its request");
}

json_t *decision_forecast(Site *site, const Settings *settings G_GNUC_UNUSED, json_t *body,
                          GError **error)
{
    json_t *list = NULL;
    const Member members[] = {BODY_LIST("tasks", &list, true, ROSTER_MOST_WAITING), {0}};
    g_autoptr(GArray) tasks =
        body_read(body, members, error) ? roster_tasks(site, "tasks", list, error) : NULL;
    if (!tasks)
        return NULL;
    const UsageLearner *learner = site_params(site).forecaster->learner;
    json_t *answers = json_array();
    for (guint i = 0; i < tasks->len; i++)
        json_array_append_new(answers,
                              forecast_of(&g_array_index(tasks, DescribedTask, i), learner));
    return json_pack("{so}", "tasks", answers);
}

static Task *task_at(const GArray *tasks, guint place, const Limits *limits)
{
    Task *task = &g_array_index(tasks, DescribedTask, place).task;
    task->limits = limits;
    return task;
}

static NodeState *add_node(Scheduler *scheduler, const Site *site, const Node *spec,
                           const GArray *running, const Limits *limits)
{
    NodeState *node = scheduler_add_node(scheduler, node_new(spec->cores, spec, NULL, 0));
    node->is_full = site_is_full(site, spec->name);
    for (guint i = 0; i < running->len; i++)
        scheduler_start(scheduler, 0, task_at(running, i, limits), node);
    return node;
}

/* NULL if nothing keeps it out. */
static const char *objection(const NodeState *node, const Task *task, Hold hold)
{
    if (!node_could_hold(node, task))
        return task_request(task) > node->cores ? "it asks for more cores than the node has"
                                                : "the node has too little memory free";
    if (hold == HOLD_FULL)
        return "the node was full in its last reported step";
    if (hold == HOLD_COHORT)
        return "it and like tasks may all come to use more than expected, which would not fit";
    return hold ? "the chance of overload would be too high" : NULL;
}

static json_t *admit(Scheduler *scheduler, NodeState *node, Task *task, json_t *id)
{
    const char *why = objection(node, task, scheduler_check(scheduler, 0, node, task).hold);
    double risk = constraints_risk(scheduler_cluster(scheduler), node, task);
    if (!why)
        scheduler_start(scheduler, 0, task, node);
    return json_pack("{sO? sb so so}", "id", id, "admitted", !why, "risk", json_of_real(risk),
                     "why", json_of_text(why));
}

json_t *decision_admission(Site *site, const Settings *settings, json_t *body, GError **error)
{
    Limits limits = {.risk = settings->risk};
    json_t *described = NULL, *list = NULL;
    const Member members[] = {BODY_OBJECT("node", &described),
                              BODY_LIST("tasks", &list, true, ROSTER_MOST_WAITING),
                              DECISIONS_RISK(&limits.risk),
                              {0}};
    if (!body_read(body, members, error))
        return NULL;
    g_auto(Node) node = {0};
    g_autoptr(GArray) running = roster_node(site, described, &node, error);
    g_autoptr(GArray) waiting =
        running || body_blame("node", error) ? roster_tasks(site, "tasks", list, error) : NULL;
    if (!running || !waiting)
        return NULL;
    SchedulerParams params = site_params(site);
    g_autoptr(Scheduler) scheduler = scheduler_new(&params);
    NodeState *state = add_node(scheduler, site, &node, running, &limits);
    json_t *answers = json_array();
    for (guint i = 0; i < waiting->len; i++)
        json_array_append_new(answers, admit(scheduler, state, task_at(waiting, i, &limits),
                                             g_array_index(waiting, DescribedTask, i).id));
    return json_pack("{so so}", "tasks", answers, "most_risk",
                     json_of_real(risk_controller_risk(params.controller, limits.risk)));
}

/* running gets an array of tasks for each node. */
static GArray *read_nodes(Site *site, const json_t *list, GPtrArray *running, GError **error)
{
    g_autoptr(GArray) nodes = nodes_new();
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        Node node;
        GArray *tasks = roster_node(site, json_array_get(list, i), &node, error);
        g_array_append_val(nodes, node);
        if (tasks) {
            g_ptr_array_add(running, tasks);
            count += tasks->len;
            if (!node.name || !g_hash_table_add(names, node.name))
                body_refuse(error, node.name ? "needs a name of its own" : "needs a name");
            else if (count > SITE_MOST_TASKS)
                body_refuse(error, "is past the limit of %d running tasks", SITE_MOST_TASKS);
        }
        if (*error && !body_blame_item("nodes", i, error))
            return NULL;
    }
    return g_steal_pointer(&nodes);
}

static json_t *place(Scheduler *scheduler, const json_t *described, Task *task, json_t *id)
{
    NodeState *chosen = scheduler_decide(scheduler, 0, (Tasks){&task, 1}).node;
    const GPtrArray *nodes = scheduler_cluster(scheduler)->nodes;
    const char *why = chosen ? NULL : "no node is large enough for it";
    for (guint i = 0; why && i < nodes->len; i++) {
        const Node *spec = ((const NodeState *)nodes->pdata[i])->spec;
        if (task_request(task) <= spec->cores && !(task->needs[RESOURCE_MEMORY] > spec->memory))
            why = "no node has room for it now, within the risk";
    }
    if (chosen)
        scheduler_start(scheduler, 0, task, chosen);
    return json_pack("{sO? sO? so}", "id", id, "node",
                     chosen ? json_object_get(json_array_get(described, chosen->index), "name")
                            : NULL,
                     "why", json_of_text(why));
}

json_t *decision_placement(Site *site, const Settings *settings, json_t *body, GError **error)
{
    PlacementRules rules = {settings->energy_weight, false};
    Limits limits = {.risk = settings->risk};
    /* The route takes a step, but no rule depends on its length. */
    double step = DECISIONS_USUAL_STEP;
    json_t *described = NULL, *list = NULL;
    const Member members[] = {BODY_LIST("nodes", &described, true, SITE_MOST_NODES),
                              BODY_LIST("tasks", &list, true, ROSTER_MOST_WAITING),
                              DECISIONS_RISK(&limits.risk),
                              DECISIONS_STEP(&step),
                              BODY_NUMBER("energy_weight", &rules.energy_weight, false, 0, 1),
                              BODY_FLAG("always_on", &rules.stays_on),
                              {0}};
    if (!body_read(body, members, error) ||
        (!json_array_size(described) && !error_set(error, ERROR_USAGE, "nodes is empty")))
        return NULL;
    g_autoptr(GPtrArray) running = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GArray) nodes = read_nodes(site, described, running, error);
    g_autoptr(GArray) waiting = nodes ? roster_tasks(site, "tasks", list, error) : NULL;
    if (!waiting)
        return NULL;
    SchedulerParams params = site_params(site);
    params.placer = &placer_brim;
    params.placement = rules;
    g_autoptr(Scheduler) scheduler = scheduler_new(&params);
    for (guint i = 0; i < nodes->len; i++)
        add_node(scheduler, site, &g_array_index(nodes, Node, i), running->pdata[i], &limits);
    json_t *answers = json_array();
    for (guint i = 0; i < waiting->len; i++) {
        Task *task = task_at(waiting, i, &limits);
        task->backlog = waiting->len - i - 1;
        json_array_append_new(answers, place(scheduler, described, task,
                                             g_array_index(waiting, DescribedTask, i).id));
    }
    return json_pack("{so}", "tasks", answers);
}
