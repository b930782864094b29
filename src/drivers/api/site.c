#include "drivers/api/site.h"

#include <math.h>

#include "base/hash.h"
#include "drivers/api/site_model.h"

typedef struct {
    NodeState *node;
    double forget_at;
} ReportedNode;

typedef struct {
    Task task; /* first, so that a pointer to it is one to this */
    char *id;
    uint64_t report; /* the latest that named it */
} ReportedTask;

struct Site {
    SiteModel model;
    Forecaster forecaster;
    Scheduler *scheduler; /* NULL before the first report */
    Limits limits;
    GHashTable *nodes;
    GHashTable *tasks;
    uint64_t reports;
    size_t steps;
    size_t full_steps;
    double sweep_at;
};

static void task_destroy(void *data)
{
    ReportedTask *task = data;
    task_clear(&task->task);
    g_free(task->id);
    g_free(task);
}

Site *site_new(const Home *home)
{
    Site *site = g_new(Site, 1);
    *site = (Site){{.home = home},
                   .nodes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                   .tasks = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, task_destroy)};
    return site;
}

void site_destroy(Site *site)
{
    if (!site)
        return;
    site_model_close(&site->model);
    scheduler_destroy(site->scheduler);
    g_hash_table_unref(site->nodes);
    g_hash_table_unref(site->tasks);
    g_free(site);
}

void site_forget(Site *site)
{
    site_model_forget(&site->model);
    g_clear_pointer(&site->scheduler, scheduler_destroy);
    g_hash_table_remove_all(site->nodes);
    g_hash_table_remove_all(site->tasks);
    site->forecaster = (Forecaster){0};
}

/* A report says what was served, in steps whose length does not matter here. */
SchedulerParams site_params(Site *site)
{
    site->forecaster.learner = site_model_learner(&site->model);
    return (SchedulerParams){&site->forecaster, &site->model.calibration, .step = 1};
}

const Task *site_task(const Site *site, const char *id)
{
    return g_hash_table_lookup(site->tasks, id);
}

GList *site_ids(const Site *site, const char *node)
{
    const ReportedNode *known = node ? g_hash_table_lookup(site->nodes, node) : NULL;
    GList *ids = NULL;
    for (guint i = known ? known->node->tasks->len : 0; i-- > 0;)
        ids = g_list_prepend(ids, ((ReportedTask *)known->node->tasks->pdata[i])->id);
    return ids;
}

bool site_is_full(const Site *site, const char *node)
{
    const ReportedNode *known = node ? g_hash_table_lookup(site->nodes, node) : NULL;
    return known && known->node->is_full;
}

SiteTotals site_totals(const Site *site)
{
    return (SiteTotals){g_hash_table_size(site->nodes), g_hash_table_size(site->tasks), site->steps,
                        site->full_steps};
}

/* Drops the tasks that the latest report has not named. */
static void drop_unlisted(Site *site, const NodeState *node, void (*drop)(Scheduler *, Task *))
{
    for (guint i = node->tasks->len; i-- > 0;) {
        ReportedTask *task = node->tasks->pdata[i];
        if (task->report == site->reports)
            continue;
        drop(site->scheduler, &task->task);
        g_hash_table_remove(site->tasks, task->id);
    }
}

static void forget_silent_nodes(Site *site, double now)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, site->nodes);
    for (ReportedNode *known; g_hash_table_iter_next(&each, NULL, (void **)&known);) {
        if (known->forget_at > now)
            continue;
        drop_unlisted(site, known->node, scheduler_remove);
        scheduler_remove_node(site->scheduler, known->node);
        g_hash_table_iter_remove(&each);
    }
}

static bool has_room(const Site *site, const UseReport *report, GError **error)
{
    size_t nodes = site_totals(site).nodes, tasks = site_totals(site).tasks;
    for (const NodeUse *node = report->nodes; node < report->nodes + report->count; node++) {
        const ReportedNode *known = g_hash_table_lookup(site->nodes, node->name);
        nodes += !known;
        tasks += node->tasks->len;
        tasks -= known ? known->node->tasks->len : 0;
    }
    return (nodes <= SITE_MOST_NODES && tasks <= SITE_MOST_TASKS) ||
           error_set(error, ERROR_USAGE, "brim follows at most %d nodes and %d tasks",
                     SITE_MOST_NODES, SITE_MOST_TASKS);
}

static NodeState *node_of(Site *site, const NodeUse *use, const UseReport *report)
{
    ReportedNode *known = g_hash_table_lookup(site->nodes, use->name);
    if (!known) {
        known = g_new(ReportedNode, 1);
        known->node = scheduler_add_node(site->scheduler, node_new(use->cores, NULL, NULL, 0));
        g_hash_table_insert(site->nodes, g_strdup(use->name), known);
    }
    known->node->cores = use->cores;
    known->forget_at = report->now + SITE_SILENT_STEPS * report->step;
    return known->node;
}

/* A known task may have moved here from another node, or ask for something else now. */
static void start_task(Site *site, NodeState *node, const TaskUse *use)
{
    ReportedTask *reported = g_hash_table_lookup(site->tasks, use->id);
    if (!reported) {
        reported = g_new(ReportedTask, 1);
        *reported =
            (ReportedTask){task_new(hash_text(use->id), use->name, use->request, &site->limits),
                           g_strdup(use->id), 0};
        g_hash_table_insert(site->tasks, reported->id, reported);
    }
    reported->report = site->reports;
    Task *task = &reported->task;
    if (task->node == node && task_request(task) == use->request &&
        task->needs[RESOURCE_MEMORY] == use->memory)
        return;
    if (task->node)
        scheduler_remove(site->scheduler, task);
    task->usage.window.request = use->request;
    task->needs[RESOURCE_MEMORY] = use->memory;
    scheduler_start(site->scheduler, 0, task, node);
}

static void observe_node(Site *site, NodeState *node, const GArray *uses)
{
    double served = 0;
    for (guint i = 0; i < uses->len; i++) {
        const TaskUse *use = &g_array_index(uses, TaskUse, i);
        scheduler_observe_task(site->scheduler, g_hash_table_lookup(site->tasks, use->id),
                               (TaskSample){1, 1, use->cores, NULL});
        served += use->cores;
    }
    scheduler_observe(site->scheduler, node, 1, served, NULL);
    site->steps += uses->len > 0;
    site->full_steps += node->is_full;
}

bool site_observe(Site *site, const UseReport *report, GError **error)
{
    site->reports++;
    if (report->now >= site->sweep_at) {
        forget_silent_nodes(site, report->now);
        site->sweep_at = report->now + report->step;
    }
    if (!has_room(site, report, error))
        return false;
    SchedulerParams params = site_params(site);
    params.learns = true;
    site->scheduler = site->scheduler ? site->scheduler : scheduler_new(&params);
    site->limits.risk = report->risk;
    const NodeUse *first = report->nodes, *end = first + report->count;
    for (const NodeUse *use = first; use < end; use++) {
        NodeState *node = node_of(site, use, report);
        for (guint i = 0; i < use->tasks->len; i++)
            start_task(site, node, &g_array_index(use->tasks, TaskUse, i));
    }
    for (const NodeUse *use = first; use < end; use++) {
        NodeState *node = node_of(site, use, report);
        drop_unlisted(site, node, scheduler_end);
        observe_node(site, node, use->tasks);
    }
    scheduler_refresh(site->scheduler, 0);
    site_model_keep_up(&site->model, report->step, report->now);
    return true;
}
