#include "formats/metrics.h"

#include <math.h>

#include "formats/curve.h"

/* Prometheus itself looks back 5 minutes. */
#define STALE_SECONDS 600

/* One series, merged over the replies. */
typedef struct {
    Meaning meaning;
    GArray *points;
} Part;

/* The parts that add up to one task. */
typedef struct {
    GPtrArray *parts[METRIC_ROLES];
    GArray *cpu; /* a curve of cores */
} Whole;

struct Metrics {
    GHashTable *by_key;
    GPtrArray *parts;
};

static void part_destroy(void *data)
{
    Part *part = data;
    meaning_clear(&part->meaning);
    g_array_unref(part->points);
    g_free(part);
}

static void whole_destroy(void *data)
{
    Whole *whole = data;
    for (size_t role = 0; role < METRIC_ROLES; role++)
        g_ptr_array_unref(whole->parts[role]);
    g_array_unref(whole->cpu);
    g_free(whole);
}

Metrics *metrics_new(void)
{
    Metrics *metrics = g_new(Metrics, 1);
    *metrics = (Metrics){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                         g_ptr_array_new_with_free_func(part_destroy)};
    return metrics;
}

void metrics_destroy(Metrics *metrics)
{
    if (!metrics)
        return;
    g_hash_table_unref(metrics->by_key);
    g_ptr_array_unref(metrics->parts);
    g_free(metrics);
}

void metrics_add(Metrics *metrics, Meaning meaning, const GArray *points)
{
    g_autofree char *key = g_strdup_printf("%d %s %s", meaning.role, meaning.task, meaning.part);
    Part *part = g_hash_table_lookup(metrics->by_key, key);
    if (part) {
        meaning_clear(&meaning);
    } else {
        part = g_new(Part, 1);
        *part = (Part){meaning, curve_new()};
        g_hash_table_insert(metrics->by_key, g_steal_pointer(&key), part);
        g_ptr_array_add(metrics->parts, part);
    }
    g_array_append_vals(part->points, points->data, points->len);
}

/* The pods and cgroups whose use is counted again in a series below them. */
static GHashTable *find_parents(const Metrics *metrics)
{
    GHashTable *parents = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < metrics->parts->len; i++) {
        const Meaning *meaning = &((const Part *)metrics->parts->pdata[i])->meaning;
        if (meaning->role != METRIC_CPU)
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
    whole = g_new(Whole, 1);
    for (size_t role = 0; role < METRIC_ROLES; role++)
        whole->parts[role] = g_ptr_array_new();
    g_hash_table_insert(wholes, task, whole);
    return whole;
}

static GHashTable *gather_wholes(const Metrics *metrics, Intake *intake)
{
    g_autoptr(GHashTable) parents = find_parents(metrics);
    GHashTable *wholes = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, whole_destroy);
    for (guint i = 0; i < metrics->parts->len; i++) {
        Part *part = metrics->parts->pdata[i];
        const Meaning *meaning = &part->meaning;
        curve_settle(part->points);
        if (meaning->role == METRIC_CPU &&
            (g_hash_table_contains(parents, meaning->task) ||
             (meaning->cgroup && g_hash_table_contains(parents, meaning->cgroup)))) {
            for (guint point = 0; point < part->points->len; point++)
                reading_skip(intake->reading, "of a parent cgroup, whose children are counted",
                             NULL, 0);
            continue;
        }
        g_ptr_array_add(whole_named(wholes, meaning->task)->parts[meaning->role], part);
    }
    /* A pod that has no figure of its own has the sum of its containers'. */
    for (guint i = 0; i < metrics->parts->len; i++) {
        Part *part = metrics->parts->pdata[i];
        const Meaning *meaning = &part->meaning;
        Whole *pod = meaning->pod ? g_hash_table_lookup(wholes, meaning->pod) : NULL;
        GPtrArray *own = pod && meaning->role != METRIC_CPU ? pod->parts[meaning->role] : NULL;
        if (own && (!own->len || ((const Part *)own->pdata[0])->meaning.pod))
            g_ptr_array_add(own, part);
    }
    return wholes;
}

/* Of its parts on this machine, or on all for NULL. */
static GArray *sum_cpu(const Whole *whole, const char *machine)
{
    g_autoptr(GArray) all = curve_new();
    for (guint i = 0; i < whole->parts[METRIC_CPU]->len; i++) {
        const Part *part = whole->parts[METRIC_CPU]->pdata[i];
        if (machine && !g_str_equal(part->meaning.machine, machine))
            continue;
        const CurvePoint *points = (const CurvePoint *)part->points->data;
        for (guint at = part->meaning.is_counter; at < part->points->len; at++) {
            double cores = points[at].value;
            /* A counter that fell has started again from 0. */
            if (part->meaning.is_counter)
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
        const CurvePoint *point = curve_at(((const Part *)parts->pdata[i])->points, time);
        if (point && fabs(time - point->time) <= stale_seconds)
            sum = point->value + (isnan(sum) ? 0 : sum);
    }
    return sum;
}

static const Meaning *meaning_of(const Whole *whole)
{
    return &((const Part *)whole->parts[METRIC_CPU]->pdata[0])->meaning;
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
        char *machine = ((const Part *)whole->parts[METRIC_CPU]->pdata[i])->meaning.machine;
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

bool metrics_finish(Metrics *metrics, Intake *intake, GError **error)
{
    if (!metrics->parts->len)
        return true;
    g_autoptr(GHashTable) wholes = gather_wholes(metrics, intake);
    g_autoptr(GPtrArray) tasks = g_ptr_array_new();
    g_autoptr(GList) all = g_hash_table_get_values(wholes);
    bool has_requests = !isnan(intake->request);
    for (const GList *item = all; item; item = item->next) {
        Whole *whole = item->data;
        whole->cpu = sum_cpu(whole, NULL);
        if (whole->cpu->len)
            g_ptr_array_add(tasks, whole);
        has_requests |= whole->cpu->len && whole->parts[METRIC_REQUEST]->len;
    }
    if (!tasks->len)
        return error_set(error, ERROR_USAGE,
                         "no Prometheus reply has CPU use over time; give one of query_range for "
                         "container_cpu_usage_seconds_total");
    if (!has_requests)
        return error_set(error, ERROR_USAGE,
                         "no Prometheus reply has the CPU request of a task such as '%.100s'; give "
                         "one for kube_pod_container_resource_requests, or --requests FILE with "
                         "the same labels, or --request CORES",
                         meaning_of(tasks->pdata[0])->task);
    g_ptr_array_sort(tasks, compare_arrivals);
    for (guint i = 0; i < tasks->len; i++)
        offer_whole(tasks->pdata[i], intake);
    return true;
}
