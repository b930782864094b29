#include "drivers/api/site.h"

#include <math.h>

#include "drivers/api/site_model.h"

typedef struct {
    Experience experience;
    double forget_at;
    GHashTable *tasks; /* their ids, borrowed */
} Host;

typedef struct {
    char *id;
    Followed *followed;
    double memory;
    Host *host;
    uint64_t report; /* the latest that named it */
} Tenancy;

struct Site {
    SiteModel model;
    GHashTable *hosts;
    GHashTable *tasks; /* Tenancy */
    uint64_t reports;
    size_t steps;
    size_t full_steps;
    double sweep_at;
    RiskController calibration; /* of placement, as is the next */
    double high_share;
};

static void host_destroy(void *host)
{
    g_hash_table_unref(((Host *)host)->tasks);
    g_free(host);
}

static void tenancy_destroy(void *data)
{
    Tenancy *task = data;
    g_free(task->id);
    g_free(task->followed);
    g_free(task);
}

Site *site_new(const Home *home)
{
    Site *site = g_new(Site, 1);
    *site = (Site){{.home = home},
                   g_hash_table_new_full(g_str_hash, g_str_equal, g_free, host_destroy),
                   g_hash_table_new_full(g_str_hash, g_str_equal, NULL, tenancy_destroy),
                   .high_share = 1};
    return site;
}

void site_destroy(Site *site)
{
    if (!site)
        return;
    site_model_close(&site->model);
    g_hash_table_unref(site->hosts);
    g_hash_table_unref(site->tasks);
    g_free(site);
}

void site_forget(Site *site)
{
    site_model_forget(&site->model);
    g_hash_table_remove_all(site->hosts);
    g_hash_table_remove_all(site->tasks);
    site->calibration = (RiskController){0};
    site->high_share = 1;
}

const UsageLearner *site_usage_learner(Site *site)
{
    return site_model_usage_learner(&site->model);
}

const UsageWindow *site_track(const Site *site, const char *id, double *memory)
{
    const Tenancy *task = g_hash_table_lookup(site->tasks, id);
    if (!task)
        return NULL;
    *memory = task->memory;
    return followed_track(task->followed);
}

GList *site_ids(const Site *site, const char *node)
{
    const Host *host = node ? g_hash_table_lookup(site->hosts, node) : NULL;
    return host ? g_hash_table_get_keys(host->tasks) : NULL;
}

Experience site_experience(const Site *site, const char *node)
{
    const Host *host = node ? g_hash_table_lookup(site->hosts, node) : NULL;
    return host ? host->experience : (Experience){0};
}

void site_brief(const Site *site, Fleet *fleet)
{
    fleet->calibration = site->calibration;
    fleet->high_share = site->high_share;
    for (size_t i = 0; i < fleet->count; i++)
        fleet->berths[i].is_full = site_experience(site, fleet->berths[i].node->name).is_full;
}

SiteTotals site_totals(const Site *site)
{
    return (SiteTotals){g_hash_table_size(site->hosts), g_hash_table_size(site->tasks), site->steps,
                        site->full_steps};
}

static void forget_silent_hosts(Site *site, double now)
{
    GHashTableIter hosts, tasks;
    g_hash_table_iter_init(&hosts, site->hosts);
    for (Host *host; g_hash_table_iter_next(&hosts, NULL, (void **)&host);) {
        if (host->forget_at > now)
            continue;
        g_hash_table_iter_init(&tasks, host->tasks);
        for (void *id; g_hash_table_iter_next(&tasks, &id, NULL);)
            g_hash_table_remove(site->tasks, id);
        g_hash_table_iter_remove(&hosts);
    }
}

static bool has_room(const Site *site, const UseReport *report, GError **error)
{
    size_t nodes = site_totals(site).nodes, tasks = site_totals(site).tasks;
    for (const NodeUse *node = report->nodes; node < report->nodes + report->count; node++) {
        const Host *host = g_hash_table_lookup(site->hosts, node->name);
        nodes += !host;
        tasks += node->tasks->len;
        tasks -= host ? g_hash_table_size(host->tasks) : 0;
    }
    return (nodes <= SITE_MOST_NODES && tasks <= SITE_MOST_TASKS) ||
           error_set(error, ERROR_USAGE, "brim follows at most %d nodes and %d tasks",
                     SITE_MOST_NODES, SITE_MOST_TASKS);
}

static Host *host_of(Site *site, const char *name)
{
    Host *host = g_hash_table_lookup(site->hosts, name);
    if (!host) {
        host = g_new0(Host, 1);
        host->tasks = g_hash_table_new(g_str_hash, g_str_equal);
        g_hash_table_insert(site->hosts, g_strdup(name), host);
    }
    return host;
}

static void settle(Site *site, Tenancy *task, Host *host)
{
    if (task->host)
        g_hash_table_remove(task->host->tasks, task->id);
    g_hash_table_add(host->tasks, task->id);
    task->host = host;
    task->report = site->reports;
}

/* A task may have moved here from another node. */
static void note_known_tasks(Site *site, const NodeUse *node)
{
    Host *host = host_of(site, node->name);
    for (guint i = 0; i < node->tasks->len; i++) {
        Tenancy *task = g_hash_table_lookup(site->tasks, g_array_index(node->tasks, TaskUse, i).id);
        if (task)
            settle(site, task, host);
    }
}

static void end_unlisted_tasks(Site *site, const NodeUse *node)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, host_of(site, node->name)->tasks);
    for (void *id; g_hash_table_iter_next(&each, &id, NULL);) {
        const Tenancy *task = g_hash_table_lookup(site->tasks, id);
        if (task->report == site->reports)
            continue;
        /* It is described first, or only survivors would be learned from. */
        usage_learner_forecast(site->model.usage_learner, task->followed, NULL);
        usage_learner_end(site->model.usage_learner, task->followed);
        g_hash_table_iter_remove(&each);
        g_hash_table_remove(site->tasks, id);
    }
}

static Followed *follow(Site *site, Host *host, const TaskUse *use)
{
    Tenancy *task = g_hash_table_lookup(site->tasks, use->id);
    if (!task) {
        task = g_new0(Tenancy, 1);
        task->id = g_strdup(use->id);
        task->followed =
            usage_learner_follow(site->model.usage_learner, use->id, use->name, use->request);
        g_hash_table_insert(site->tasks, task->id, task);
        settle(site, task, host);
    }
    task->memory = use->memory;
    return task->followed;
}

/* Sets what was forecast for the step against what came of it. */
static void judge_forecasts(Site *site, const NodeUse *node, const UseReport *report)
{
    Host *host = host_of(site, node->name);
    host->forget_at = report->now + SITE_SILENT_STEPS * report->step;
    g_auto(Gate) gate = {.experience = host->experience};
    gate_open(&gate, node->cores, report->risk);
    Node machine = {.cores = node->cores, .speed = 1};
    g_autoptr(Fleet) fleet =
        fleet_new(&machine, 1, (PlacementRules){.risk = report->risk, .step = report->step});
    fleet->calibration = site->calibration;
    fleet->calibration.slowness = risk_controller_slowness(site_totals(site).nodes);
    fleet->high_share = site->high_share;
    double served = 0, requested = 0;
    for (guint i = 0; i < node->tasks->len; i++) {
        const TaskUse *use = &g_array_index(node->tasks, TaskUse, i);
        Followed *followed = follow(site, host, use);
        Lodger lodger = {use->request, .track = followed_track(followed)};
        ModelForecast model_forecast;
        usage_learner_forecast(site->model.usage_learner, followed, &model_forecast);
        model_forecast_for_admission(&model_forecast, lodger.cores);
        gate_add(&gate, lodger.track, lodger.cores);
        fleet_lodge(fleet, 0, &lodger);
        served += use->cores;
        requested += use->request;
    }
    gate_close(&gate, fmin(served, node->cores), requested);
    host->experience = gate.experience;
    site->steps += node->tasks->len > 0;
    site->full_steps += gate.experience.is_full;
    if (node->tasks->len)
        fleet_observe(fleet, 0, fmin(served, node->cores));
    site->calibration = fleet->calibration;
    site->high_share = fleet->high_share;
}

static void learn_use(Site *site, const NodeUse *node)
{
    UsageLearner *usage_learner = site->model.usage_learner;
    for (guint i = 0; i < node->tasks->len; i++) {
        const TaskUse *use = &g_array_index(node->tasks, TaskUse, i);
        const Tenancy *task = g_hash_table_lookup(site->tasks, use->id);
        usage_learner_observe(usage_learner, task->followed, use->cores, use->request, NULL);
    }
}

bool site_observe(Site *site, const UseReport *report, GError **error)
{
    if (report->now >= site->sweep_at) {
        forget_silent_hosts(site, report->now);
        site->sweep_at = report->now + report->step;
    }
    if (!has_room(site, report, error))
        return false;
    site_model_usage_learner(&site->model);
    site->reports++;
    for (size_t i = 0; i < report->count; i++)
        note_known_tasks(site, &report->nodes[i]);
    for (size_t i = 0; i < report->count; i++)
        end_unlisted_tasks(site, &report->nodes[i]);
    for (size_t i = 0; i < report->count; i++)
        judge_forecasts(site, &report->nodes[i], report);
    for (size_t i = 0; i < report->count; i++)
        learn_use(site, &report->nodes[i]);
    site_model_keep_up(&site->model, report->step, report->now);
    return true;
}
