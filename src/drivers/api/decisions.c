#include "drivers/api/decisions.h"

#include <math.h>

#include "core/sched/placer.h"
#include "drivers/api/roster.h"
#include "io/report/json.h"

#define TAIL 0.05
#define ROUNDING 1e6

/* The forecasts work in floats, whose later digits are noise. */
static json_t *json_of_cores(double cores)
{
    return json_of_real(round(cores * ROUNDING) / ROUNDING);
}

static json_t *forecast_of(const Entrant *task, const UsageLearner *usage_learner)
{
    json_t *steps = json_array();
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++) {
        Mixture use = model_forecast_use(&task->model_forecast, horizon, false);
        json_array_append_new(steps, json_pack("{si so so so}", "ahead", (int)horizon + 1, "cores",
                                               json_of_cores(mixture_mean(&use)), "low",
                                               json_of_cores(mixture_quantile(&use, TAIL)), "high",
                                               json_of_cores(mixture_quantile(&use, 1 - TAIL))));
    }
    return json_pack("{sO? so ss}", "id", task->id, "steps", steps, "basis",
                     usage_learner_is_ready(usage_learner) ? "the trained model"
                     : task->track.age                     ? "its own latest steps"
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
    const UsageLearner *usage_learner = site_usage_learner(site);
    json_t *answers = json_array();
    for (guint i = 0; i < tasks->len; i++)
        json_array_append_new(answers,
                              forecast_of(&g_array_index(tasks, Entrant, i), usage_learner));
    return json_pack("{so}", "tasks", answers);
}

/* NULL if nothing keeps it out. */
static const char *objection(Gate *gate, const Berth *berth, const Entrant *task, double risk)
{
    if (!berth_could_hold(berth, &task->lodger))
        return task->lodger.request > berth->node->cores
                   ? "it asks for more cores than the node has"
                   : "the node has too little memory free";
    Bar bar = gate_check(gate, &task->track, task->lodger.cores);
    if (bar == BAR_NONE || bar == BAR_FULL)
        return bar ? "the node was full in its last reported step" : NULL;
    return risk > risk_controller_risk(&gate->experience.calibration, gate->risk)
               ? "the chance of overload would be too high"
               : "it and other new tasks of its name may all use more than expected, which would "
                 "not fit";
}

static json_t *admit(Gate *gate, Berth *berth, const Entrant *task)
{
    const Lodger *lodger = &task->lodger;
    double risk = tally_risk(&gate->tally, lodger->cores, 1);
    const char *why = objection(gate, berth, task, risk);
    if (!why) {
        gate_add(gate, &task->track, lodger->cores);
        berth->memory += lodger->memory;
    }
    return json_pack("{sO? sb so so}", "id", task->id, "admitted", !why, "risk", json_of_real(risk),
                     "why", json_of_text(why));
}

json_t *decision_admission(Site *site, const Settings *settings, json_t *body, GError **error)
{
    double risk = settings->risk;
    json_t *described = NULL, *list = NULL;
    const Member members[] = {BODY_OBJECT("node", &described),
                              BODY_LIST("tasks", &list, true, ROSTER_MOST_WAITING),
                              DECISIONS_RISK(&risk),
                              {0}};
    if (!body_read(body, members, error))
        return NULL;
    g_auto(Node) node = {0};
    g_autoptr(GArray) running = roster_node(site, described, &node, error);
    g_autoptr(GArray) waiting =
        running || body_blame("node", error) ? roster_tasks(site, "tasks", list, error) : NULL;
    if (!running || !waiting)
        return NULL;
    g_auto(Gate) gate = {.experience = site_experience(site, node.name)};
    gate_open(&gate, node.cores, risk);
    Berth berth = {.node = &node};
    for (guint i = 0; i < running->len; i++) {
        const Entrant *task = &g_array_index(running, Entrant, i);
        gate_add(&gate, &task->track, task->lodger.cores);
        berth.memory += task->lodger.memory;
    }
    json_t *answers = json_array();
    for (guint i = 0; i < waiting->len; i++)
        json_array_append_new(answers, admit(&gate, &berth, &g_array_index(waiting, Entrant, i)));
    return json_pack("{so so}", "tasks", answers, "most_risk",
                     json_of_real(risk_controller_risk(&gate.experience.calibration, risk)));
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

static json_t *place(Fleet *fleet, const json_t *described, const Entrant *task, size_t behind)
{
    size_t chosen = placer_place(&placer_brim, fleet, &task->lodger, behind);
    const char *why = chosen == NO_NODE ? "no node is large enough for it" : NULL;
    for (size_t i = 0; why && i < fleet->count; i++)
        if (berth_could_hold(&(Berth){.node = fleet->berths[i].node}, &task->lodger))
            why = "no node has room for it now, within the risk";
    return json_pack("{sO? sO? so}", "id", task->id, "node",
                     why ? NULL : json_object_get(json_array_get(described, chosen), "name"), "why",
                     json_of_text(why));
}

json_t *decision_placement(Site *site, const Settings *settings, json_t *body, GError **error)
{
    PlacementRules rules = {settings->risk, DECISIONS_USUAL_STEP, settings->energy_weight, false};
    json_t *described = NULL, *list = NULL;
    const Member members[] = {BODY_LIST("nodes", &described, true, SITE_MOST_NODES),
                              BODY_LIST("tasks", &list, true, ROSTER_MOST_WAITING),
                              DECISIONS_RISK(&rules.risk),
                              DECISIONS_STEP(&rules.step),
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
    g_autoptr(Fleet) fleet = fleet_new((const Node *)nodes->data, nodes->len, rules);
    site_brief(site, fleet);
    for (guint node = 0; node < nodes->len; node++) {
        const GArray *tasks = running->pdata[node];
        for (guint i = 0; i < tasks->len; i++)
            fleet_lodge(fleet, node, &g_array_index(tasks, Entrant, i).lodger);
    }
    json_t *answers = json_array();
    for (guint i = 0; i < waiting->len; i++)
        json_array_append_new(answers, place(fleet, described, &g_array_index(waiting, Entrant, i),
                                             waiting->len - i - 1));
    return json_pack("{so}", "tasks", answers);
}
