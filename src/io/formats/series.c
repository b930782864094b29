#include "io/formats/series.h"

#include <math.h>

#include "base/order.h"
#include "io/formats/curve.h"

/* After a pod has moved, Prometheus repeats its old series for up to 5 minutes. An overlap of up to
 * twice that does not count as running on two machines. */
#define LINGER_SECONDS 600

MetricSeries *series_new(Meaning meaning, GArray *points)
{
    return g_memdup2(&(MetricSeries){meaning, points}, sizeof(MetricSeries));
}

void series_destroy(void *data)
{
    MetricSeries *series = data;
    if (!series)
        return;
    meaning_clear(&series->meaning);
    g_array_unref(series->points);
    g_free(series);
}

static void qualify(char **name, const char *scope, const char *separator)
{
    if (!*name || !*scope)
        return;
    g_autofree char *bare = *name;
    *name = g_strconcat(scope, separator, bare, NULL);
}

/* With one cluster the label is left out, so that replies which lack it still match. */
static void separate_clusters(const GPtrArray *all)
{
    const char *first = "";
    bool are_several = false;
    for (guint i = 0; i < all->len; i++) {
        const char *cluster = ((const MetricSeries *)all->pdata[i])->meaning.cluster;
        first = *first ? first : cluster;
        are_several |= *cluster && !g_str_equal(cluster, first);
    }
    for (guint i = 0; are_several && i < all->len; i++) {
        Meaning *meaning = &((MetricSeries *)all->pdata[i])->meaning;
        char **const names[] = {&meaning->task, &meaning->pod, &meaning->machine, &meaning->cgroup};
        for (size_t j = 0; j < G_N_ELEMENTS(names); j++)
            qualify(names[j], meaning->cluster, "/");
    }
}

static double start_of(const MetricSeries *series)
{
    return g_array_index(series->points, CurvePoint, 0).time;
}

static double end_of(const MetricSeries *series)
{
    return g_array_index(series->points, CurvePoint, series->points->len - 1).time;
}

static int compare_starts(const void *a, const void *b)
{
    return compare_numbers(start_of(*(MetricSeries *const *)a),
                           start_of(*(MetricSeries *const *)b));
}

static char *pod_or_task(const Meaning *meaning)
{
    return meaning->pod ? meaning->pod : meaning->task;
}

/* The pods and other tasks that use CPU on two machines at once. */
static GHashTable *find_spread(const GPtrArray *all)
{
    g_autoptr(GPtrArray) uses = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        MetricSeries *series = all->pdata[i];
        if (series->meaning.kind.role == METRIC_CPU && *series->meaning.machine)
            g_ptr_array_add(uses, series);
    }
    g_ptr_array_sort(uses, compare_starts);
    g_autoptr(GHashTable) longest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GHashTable *spread = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < uses->len; i++) {
        MetricSeries *series = uses->pdata[i];
        const Meaning *own = &series->meaning;
        /* Two exporters may name one machine differently. */
        g_autofree char *key =
            g_strdup_printf("%s %d %s", own->metric, own->distance, pod_or_task(own));
        const MetricSeries *other = g_hash_table_lookup(longest, key);
        if (other && !g_str_equal(other->meaning.machine, own->machine) &&
            !g_str_equal(other->meaning.part, own->part) &&
            (start_of(other) == start_of(series) ||
             fmin(end_of(other), end_of(series)) - start_of(series) > LINGER_SECONDS))
            g_hash_table_add(spread, g_strdup(pod_or_task(own)));
        if (!other || end_of(series) > end_of(other))
            g_hash_table_insert(longest, g_steal_pointer(&key), series);
    }
    return spread;
}

/* A task on several machines at once is a job on several nodes, or pods of two clusters that no
 * label tells apart. */
static void separate_machines(const GPtrArray *all)
{
    g_autoptr(GHashTable) spread = find_spread(all);
    for (guint i = 0; i < all->len; i++) {
        Meaning *meaning = &((MetricSeries *)all->pdata[i])->meaning;
        if (!g_hash_table_contains(spread, pod_or_task(meaning)))
            continue;
        qualify(&meaning->task, meaning->machine, ":");
        qualify(&meaning->pod, meaning->machine, ":");
    }
}

static void merge_pieces(GPtrArray *all)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guint kept = 0;
    for (guint i = 0; i < all->len; i++) {
        MetricSeries *series = g_steal_pointer(&all->pdata[i]);
        const Meaning *own = &series->meaning;
        g_autofree char *key = g_strdup_printf("%d %d %d %s %s %s", own->kind.role, own->kind.rank,
                                               own->distance, own->metric, own->task, own->part);
        MetricSeries *first = g_hash_table_lookup(firsts, key);
        if (first) {
            g_array_append_vals(first->points, series->points->data, series->points->len);
            series_destroy(series);
        } else {
            g_hash_table_insert(firsts, g_steal_pointer(&key), series);
            all->pdata[kept++] = series;
        }
    }
    g_ptr_array_set_size(all, (int)kept);
}

static void settle_all(const GPtrArray *all)
{
    for (guint i = 0; i < all->len; i++)
        curve_settle(((MetricSeries *)all->pdata[i])->points);
}

void series_resolve(GPtrArray *all)
{
    settle_all(all);
    separate_clusters(all);
    separate_machines(all);
    merge_pieces(all);
    settle_all(all);
}
