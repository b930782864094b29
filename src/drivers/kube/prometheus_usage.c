#include "drivers/kube/prometheus_usage.h"

#include <math.h>

#define CONTAINER_CPU "container_cpu_usage_seconds_total"
#define CONTAINER_MEMORY "container_memory_working_set_bytes"
/* cAdvisor's row for a whole pod names no container. The pause container has none, or "POD". */
#define CONTAINERS "container!=\"\",container!=\"POD\""
#define ROOT_CGROUP "id=\"/\""
/* The seconds of kube-state-metrics in one query. A judgement: a server reads this much well within
 * its time limit. */
#define PAST_STEP 21600.0

enum {
    CPU_SECONDS,
    SAMPLE_TIME,
    STARTED,
    MEMORY,
};

/* Where the scraped target has a namespace, Prometheus renames the series' own. */
static GPtrArray *namespace_matchers(const char *namespace, const char *others)
{
    GPtrArray *all = g_ptr_array_new_with_free_func(g_free);
    if (!namespace) {
        g_ptr_array_add(all, g_strdup(others));
        return all;
    }
    g_autofree char *own = prometheus_matcher("namespace", "=", namespace);
    g_ptr_array_add(all, g_strconcat(own, ",exported_namespace=\"\",", others, NULL));
    g_ptr_array_add(all, g_strconcat("exported_", own, ",", others, NULL));
    return all;
}

static void ask_for_use(GString *query, const Prometheus *prometheus, const char *cpu_metric,
                        const char *memory_metric, const char *matchers, double step)
{
    g_autofree char *cpu = prometheus_selector(prometheus, cpu_metric, matchers);
    g_autofree char *memory = prometheus_selector(prometheus, memory_metric, matchers);
    /* With cgroup v1, cAdvisor can have a series for each CPU. */
    prometheus_ask_for(query, CPU_SECONDS, "sum without(cpu)(%s)", cpu);
    prometheus_ask_for(query, SAMPLE_TIME, "timestamp(%s)", cpu);
    if (step > 0)
        prometheus_ask_for(query, MEMORY, "max_over_time(%s[%.0fs])", memory, step);
    else
        prometheus_ask_for(query, MEMORY, "%s", memory);
}

/* Raw counters, since rate() takes a container for idle before it started and after it ended. */
static GString *usage_query(const Prometheus *prometheus, const UsageScope *scope, double step)
{
    GString *query = g_string_new("");
    if (!scope->namespace) {
        ask_for_use(query, prometheus, "node_cpu_usage_seconds_total",
                    "node_memory_working_set_bytes", "", step);
        ask_for_use(query, prometheus, CONTAINER_CPU, CONTAINER_MEMORY, ROOT_CGROUP, step);
    }
    g_autofree char *start = g_regex_escape_string(scope->pod_prefix ? scope->pod_prefix : "", -1);
    g_autofree char *pattern = g_strconcat(start, ".*", NULL);
    g_autofree char *pods = *start ? prometheus_matcher(",pod", "=~", pattern) : NULL;
    g_autofree char *containers = g_strconcat(CONTAINERS, pods, NULL);
    g_autoptr(GPtrArray) all = namespace_matchers(scope->namespace, containers);
    for (guint i = 0; i < all->len; i++) {
        g_autofree char *started =
            prometheus_selector(prometheus, "container_start_time_seconds", all->pdata[i]);
        prometheus_ask_for(query, STARTED, "%s>time()-%.0f", started,
                           step + COUNTERS_YOUNG_SECONDS);
        ask_for_use(query, prometheus, CONTAINER_CPU, CONTAINER_MEMORY, all->pdata[i], step);
    }
    return query;
}

typedef struct {
    GHashTable *nodes; /* names, by name and by address */
    Counters *counters;
    double step;
    UsageTaker *take; /* NULL for the present */
    void *data;
} Rounds;

static GHashTable *index_nodes(const UsageScope *scope)
{
    GHashTable *nodes = g_hash_table_new(g_str_hash, g_str_equal);
    for (const UsageNode *node = scope->nodes; node < scope->nodes + scope->node_count; node++) {
        /* An address that several nodes share names none. */
        if (node->address && *node->address)
            g_hash_table_insert(
                nodes, (char *)node->address,
                (char *)(g_hash_table_contains(nodes, node->address) ? "" : node->name));
        g_hash_table_insert(nodes, (char *)node->name, (char *)node->name);
    }
    return nodes;
}

/* A series with no label for its node has the HOST:PORT that was scraped. */
static const char *node_named(GHashTable *nodes, const char *machine)
{
    const char *colon = strrchr(machine, ':');
    size_t bracket = *machine == '[' && colon && colon - machine > 1;
    g_autofree char *host =
        colon ? g_strndup(machine + bracket, (size_t)(colon - machine) - 2 * bracket) : NULL;
    const char *name = g_hash_table_lookup(nodes, host ? host : machine);
    return name ? name : host ? "" : machine;
}

static void add_row(const Rounds *rounds, double now, const PrometheusRow *row)
{
    const ContainerLabels *labels = &row->labels;
    CounterReading reading = {row->key,
                              node_named(rounds->nodes, labels->machine),
                              labels->namespace,
                              labels->pod,
                              labels->container,
                              row->values[SAMPLE_TIME],
                              row->values[CPU_SECONDS],
                              row->values[STARTED],
                              row->values[MEMORY]};
    /* A container that ended within the step still has its last peak. */
    if (isnan(reading.time) && !isnan(reading.memory))
        reading.time = now - rounds->step;
    bool is_node = g_str_equal(labels->cgroup, "/") || !*labels->container;
    if (is_node)
        reading.namespace = reading.pod = reading.container = "";
    if (is_node ? *reading.node : *reading.namespace && *reading.pod)
        counters_add(rounds->counters, &reading);
}

static bool take_round(void *data, double now, const GPtrArray *rows, GError **error)
{
    const Rounds *rounds = data;
    for (guint i = 0; i < rows->len; i++)
        add_row(rounds, now, rows->pdata[i]);
    if (!rounds->take)
        return true;
    g_autoptr(KubeUsage) usage = counters_take(rounds->counters);
    return rounds->take(rounds->data, now, usage, error);
}

KubeUsage *prometheus_usage_latest(Prometheus *prometheus, const UsageScope *scope,
                                   Counters *counters, double seconds, GError **error)
{
    g_autoptr(GString) query = usage_query(prometheus, scope, 0);
    g_autoptr(GHashTable) nodes = index_nodes(scope);
    bool is_read = prometheus_query(prometheus, query->str, seconds, take_round,
                                    &(Rounds){nodes, counters, .take = NULL}, error);
    g_autoptr(KubeUsage) usage = counters_take(counters);
    g_ptr_array_extend_and_steal(usage->troubles, prometheus_take_warnings(prometheus));
    if (!usage->containers->len && !usage->nodes->len)
        g_ptr_array_add(usage->troubles,
                        g_strdup_printf("%s has no recent " CONTAINER_CPU " of any container.",
                                        prometheus_name(prometheus)));
    return is_read ? g_steal_pointer(&usage) : NULL;
}

bool prometheus_usage_history(Prometheus *prometheus, const UsageScope *scope,
                              PrometheusRange range, UsageTaker *take, void *data, GError **error)
{
    g_autoptr(GString) query = usage_query(prometheus, scope, range.step);
    g_autoptr(GHashTable) nodes = index_nodes(scope);
    g_autoptr(Counters) counters = counters_new(range.step);
    return prometheus_query_range(prometheus, query->str, range, take_round,
                                  &(Rounds){nodes, counters, range.step, take, data}, error);
}

enum {
    CPU_REQUEST,
    MEMORY_REQUEST,
    MEMORY_LIMIT,
    KILLED,
};

static GString *past_query(const Prometheus *prometheus, const UsageScope *scope, double step)
{
    static const struct {
        const char *metric;
        const char *matcher;
        int measure;
    } terms[] = {
        {"kube_pod_container_status_terminated_reason", "reason=\"OOMKilled\"", KILLED},
        {"kube_pod_container_status_last_terminated_reason", "reason=\"OOMKilled\"", KILLED},
        {"kube_pod_container_resource_limits", "resource=\"memory\"", MEMORY_LIMIT},
        {"kube_pod_container_resource_requests", "resource=\"memory\"", MEMORY_REQUEST},
        {"kube_pod_container_resource_requests", "resource=\"cpu\"", CPU_REQUEST},
    };
    GString *query = g_string_new("");
    for (size_t i = 0; i < G_N_ELEMENTS(terms); i++) {
        g_autoptr(GPtrArray) all = namespace_matchers(scope->namespace, terms[i].matcher);
        for (guint j = 0; j < all->len; j++) {
            g_autofree char *series =
                prometheus_selector(prometheus, terms[i].metric, all->pdata[j]);
            prometheus_ask_for(query, terms[i].measure, "max_over_time(%s[%.0fs])>0", series, step);
        }
    }
    return query;
}

static PastContainer *past_of(GHashTable *containers, const ContainerLabels *labels)
{
    g_autofree char *key = g_strjoin("/", labels->namespace, labels->pod, labels->container, NULL);
    PastContainer *past = g_hash_table_lookup(containers, key);
    if (!past) {
        past = g_memdup2(&(PastContainer){NAN, NAN, NAN}, sizeof *past);
        g_hash_table_insert(containers, g_steal_pointer(&key), past);
    }
    return past;
}

/* A kill and its limit are in different rows, since only the limit's series names the node. */
static bool take_past(void *containers, double now G_GNUC_UNUSED, const GPtrArray *rows,
                      GError **error G_GNUC_UNUSED)
{
    g_autoptr(GHashTable) killed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < rows->len; i++) {
        const PrometheusRow *row = rows->pdata[i];
        if (row->values[KILLED] > 0)
            g_hash_table_add(killed, past_of(containers, &row->labels));
    }
    for (guint i = 0; i < rows->len; i++) {
        const PrometheusRow *row = rows->pdata[i];
        PastContainer *past = past_of(containers, &row->labels);
        if (row->values[CPU_REQUEST] > 0 || row->values[MEMORY_REQUEST] > 0) {
            past->cpu_request = fmax(past->cpu_request, fmax(row->values[CPU_REQUEST], 0));
            past->memory_request = fmax(past->memory_request, fmax(row->values[MEMORY_REQUEST], 0));
        }
        if (g_hash_table_contains(killed, past))
            past->killed_limit = fmax(past->killed_limit, fmax(row->values[MEMORY_LIMIT], 0));
    }
    return true;
}

GHashTable *prometheus_usage_containers(Prometheus *prometheus, const UsageScope *scope,
                                        PrometheusRange range, GError **error)
{
    double span = range.end - range.start + range.step, steps = ceil(span / PAST_STEP);
    range.step = ceil(span / steps);
    range.start = range.end - (steps - 1) * range.step;
    g_autoptr(GString) query = past_query(prometheus, scope, range.step);
    g_autoptr(GHashTable) all = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return prometheus_query_range(prometheus, query->str, range, take_past, all, error)
               ? g_steal_pointer(&all)
               : NULL;
}
