#include "io/formats/metrics.h"

#include <math.h>

#include "io/formats/curve.h"

/* A sample counts for at most this long. A judgement: twice the 5 minutes that Prometheus itself
 * looks back. */
#define STALE_SECONDS 600

/* The series that add up to one task. */
typedef struct {
    GPtrArray *parts[METRIC_ROLES];
    GArray *cpu; /* a curve of cores */
} Whole;

static void whole_destroy(void *data)
{
    Whole *whole = data;
    for (size_t role = 0; role < METRIC_ROLES; role++)
        g_ptr_array_unref(whole->parts[role]);
    g_clear_pointer(&whole->cpu, g_array_unref);
    g_free(whole);
}

/* The pods and cgroups whose use is counted again in a series below them. */
static GHashTable *find_parents(const GPtrArray *all)
{
    GHashTable *parents = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < all->len; i++) {
        const Meaning *meaning = &((const MetricSeries *)all->pdata[i])->meaning;
        if (meaning->kind.role != METRIC_CPU)
            continue;
        if (meaning->pod)
            g_hash_table_add(parents, g_strdup(meaning->pod));
        for (const char *at = meaning->cgroup; at && (at = strchr(at + 1, '/'));)
            g_hash_table_add(parents, g_strndup(meaning->cgroup, (size_t)(at - meaning->cgroup)));
    }
    return parents;
}

static Whole *whole_named(GHashTable *wholes, char *task)
{
    Whole *whole = g_hash_table_lookup(wholes, task);
    if (whole)
        return whole;
    whole = g_new0(Whole, 1);
    for (size_t role = 0; role < METRIC_ROLES; role++)
        whole->parts[role] = g_ptr_array_new();
    g_hash_table_insert(wholes, task, whole);
    return whole;
}

static void skip_series(const MetricSeries *series, const char *reason, Intake *intake)
{
    for (guint point = 0; point < series->points->len; point++)
        reading_skip(intake->reading, reason, NULL, 0);
}

/* Below 0 if the first is the better measure, and 0 if they add up. */
static int compare_measures(const Meaning *first, const Meaning *second)
{
    if (first->kind.rank != second->kind.rank)
        return first->kind.rank - second->kind.rank;
    int order = strcmp(first->metric, second->metric);
    return order ? order : first->distance - second->distance;
}

/* Keeps only the best measure, since the others count the same thing again. */
static void add_part(GPtrArray *parts, MetricSeries *series, Intake *intake)
{
    static const char reason[] = "counted in another series of the same task";
    int order = parts->len ? compare_measures(&series->meaning,
                                              &((const MetricSeries *)parts->pdata[0])->meaning)
                           : 0;
    while (order < 0 && parts->len)
        skip_series(g_ptr_array_steal_index_fast(parts, 0), reason, intake);
    if (order > 0)
        skip_series(series, reason, intake);
    else
        g_ptr_array_add(parts, series);
}

static GHashTable *gather_wholes(const GPtrArray *all, Intake *intake)
{
    g_autoptr(GHashTable) parents = find_parents(all);
    GHashTable *wholes = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, whole_destroy);
    for (guint i = 0; i < all->len; i++) {
        MetricSeries *part = all->pdata[i];
        const Meaning *meaning = &part->meaning;
        if (meaning->kind.role == METRIC_CPU &&
            (g_hash_table_contains(parents, meaning->task) ||
             (meaning->cgroup && g_hash_table_contains(parents, meaning->cgroup))))
            skip_series(part, "of a parent cgroup, whose children are counted", intake);
        else
            add_part(whole_named(wholes, meaning->task)->parts[meaning->kind.role], part, intake);
    }
    /* A pod that has no figure of its own has the sum of its containers'. */
    for (guint i = 0; i < all->len; i++) {
        MetricSeries *part = all->pdata[i];
        const Meaning *meaning = &part->meaning;
        Whole *pod = meaning->pod ? g_hash_table_lookup(wholes, meaning->pod) : NULL;
        GPtrArray *own =
            pod && meaning->kind.role != METRIC_CPU ? pod->parts[meaning->kind.role] : NULL;
        if (own && (!own->len || ((const MetricSeries *)own->pdata[0])->meaning.pod) &&
            g_ptr_array_find(whole_named(wholes, meaning->task)->parts[meaning->kind.role], part,
                             NULL))
            g_ptr_array_add(own, part);
    }
    return wholes;
}

/* Of its parts on this machine, or on all for NULL. */
static GArray *sum_cpu(const Whole *whole, const char *machine)
{
    g_autoptr(GArray) all = curve_new();
    for (guint i = 0; i < whole->parts[METRIC_CPU]->len; i++) {
        const MetricSeries *part = whole->parts[METRIC_CPU]->pdata[i];
        if (machine && !g_str_equal(part->meaning.machine, machine))
            continue;
        const CurvePoint *points = (const CurvePoint *)part->points->data;
        for (guint at = part->meaning.kind.is_counter; at < part->points->len; at++) {
            double cores = points[at].value;
            /* A counter that fell has started again from 0. */
            if (part->meaning.kind.is_counter)
                cores = (cores < points[at - 1].value ? cores : cores - points[at - 1].value) /
                        (points[at].time - points[at - 1].time);
            curve_add(all, points[at].time, cores);
        }
    }
    g_array_sort(all, curve_compare_times);
    const CurvePoint *points = (const CurvePoint *)all->data;
    GArray *cpu = curve_new();
    double sum = 0;
    for (guint i = 0; i < all->len; i++) {
        sum += points[i].value;
        if (i + 1 == all->len || points[i + 1].time > points[i].time) {
            curve_add(cpu, points[i].time, sum);
            sum = 0;
        }
    }
    return cpu;
}

static double sum_at(const GPtrArray *parts, double time, double stale_seconds)
{
    double sum = NAN;
    for (guint i = 0; i < parts->len; i++) {
        const CurvePoint *point = curve_at(((const MetricSeries *)parts->pdata[i])->points, time);
        if (point && fabs(time - point->time) <= stale_seconds)
            sum = point->value + (isnan(sum) ? 0 : sum);
    }
    return sum;
}

static const Meaning *meaning_of(const Whole *whole)
{
    return &((const MetricSeries *)whole->parts[METRIC_CPU]->pdata[0])->meaning;
}

static void offer_cpu(const Whole *whole, const GArray *cpu, const char *machine, Intake *intake)
{
    GPtrArray *const *parts = whole->parts;
    int memory = parts[METRIC_MEMORY]->len ? collector_series(intake->collector, TRACE_MEMORY) : -1;
    int asked = parts[METRIC_MEMORY_REQUEST]->len
                    ? collector_series(intake->collector, TRACE_MEMORY_REQUEST)
                    : -1;
    for (guint i = 0; i < cpu->len; i++) {
        const CurvePoint *point = &g_array_index(cpu, CurvePoint, i);
        UsageSample sample = usage_sample_blank();
        sample.task = meaning_of(whole)->task;
        sample.name = meaning_of(whole)->name;
        sample.machine = machine;
        sample.time = point->time;
        sample.cpu = point->value;
        sample.request = sum_at(parts[METRIC_REQUEST], point->time, INFINITY);
        if (memory >= 0)
            sample.series[memory] = sum_at(parts[METRIC_MEMORY], point->time, STALE_SECONDS);
        if (asked >= 0)
            sample.series[asked] = sum_at(parts[METRIC_MEMORY_REQUEST], point->time, INFINITY);
        intake_offer(intake, &sample, 0);
    }
}

static void offer_whole(const Whole *whole, Intake *intake)
{
    if (!intake->reading->is_by_machine) {
        offer_cpu(whole, whole->cpu, meaning_of(whole)->machine, intake);
        return;
    }
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < whole->parts[METRIC_CPU]->len; i++) {
        char *machine = ((const MetricSeries *)whole->parts[METRIC_CPU]->pdata[i])->meaning.machine;
        g_autoptr(GArray) cpu = g_hash_table_add(seen, machine) ? sum_cpu(whole, machine) : NULL;
        if (cpu)
            offer_cpu(whole, cpu, machine, intake);
    }
}

static int compare_arrivals(const void *a, const void *b)
{
    const Whole *first = *(Whole *const *)a, *second = *(Whole *const *)b;
    int order = curve_compare_times(first->cpu->data, second->cpu->data);
    return order ? order : strcmp(meaning_of(first)->task, meaning_of(second)->task);
}

/* For when no task has a request. given is a series of requests, or NULL if no reply has one. */
static bool do_without_requests(const Whole *task, const MetricSeries *given, Intake *intake,
                                GError **error)
{
    if (!given)
        return error_set(error, ERROR_USAGE,
                         "no Prometheus reply has the CPU request of a task such as '%.100s'; give "
                         "one for kube_pod_container_resource_requests or cgroup_cpus, or "
                         "--requests FILE with the same labels, or --request CORES",
                         meaning_of(task)->task);
    if (isnan(intake->request))
        return error_set(error, ERROR_USAGE,
                         "none of the CPU requests match a task: one is for '%.100s', and use is "
                         "for '%.100s'; give --requests FILE with the same labels, or --request "
                         "CORES",
                         given->meaning.task, meaning_of(task)->task);
    intake_warn(intake, "None of the CPU requests match a task by its labels, so all tasks have "
                        "that of --request.");
    return true;
}

static const MetricSeries *any_request(const GPtrArray *all)
{
    for (guint i = 0; i < all->len; i++)
        if (((const MetricSeries *)all->pdata[i])->meaning.kind.role == METRIC_REQUEST)
            return all->pdata[i];
    return NULL;
}

bool metrics_finish(GPtrArray *all, Intake *intake, GError **error)
{
    if (!all->len)
        return true;
    series_resolve(all);
    g_autoptr(GHashTable) wholes = gather_wholes(all, intake);
    g_autoptr(GPtrArray) tasks = g_ptr_array_new();
    g_autoptr(GList) listed = g_hash_table_get_values(wholes);
    bool has_requests = false;
    for (const GList *item = listed; item; item = item->next) {
        Whole *whole = item->data;
        whole->cpu = sum_cpu(whole, NULL);
        if (whole->cpu->len)
            g_ptr_array_add(tasks, whole);
        has_requests |= whole->cpu->len && whole->parts[METRIC_REQUEST]->len;
    }
    if (!tasks->len)
        return error_set(error, ERROR_USAGE,
                         "no Prometheus reply has CPU use over time; give one of query_range for "
                         "container_cpu_usage_seconds_total or cgroup_cpu_total_seconds");
    g_ptr_array_sort(tasks, compare_arrivals);
    const MetricSeries *request = any_request(all);
    if (!has_requests && (request || isnan(intake->request)) &&
        !do_without_requests(tasks->pdata[0], request, intake, error))
        return false;
    for (guint i = 0; i < tasks->len; i++)
        offer_whole(tasks->pdata[i], intake);
    return true;
}
