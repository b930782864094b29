#include "drivers/kube/kubelets.h"

#include <math.h>

#include "io/formats/exposition.h"
#include "io/formats/labels.h"
#include "io/formats/text.h"

#define USUAL_PORT 10250 /* Kubernetes' default */
/* A judgement: this many connections stay well under the usual limit of 1,024 descriptors. */
#define AT_ONCE 200
/* The seconds that one kubelet may take, as for metrics-server. */
#define PATIENCE 10.0
/* This bounds memory. A kubelet gives about a kilobyte for each pod. */
#define MOST_BYTES ((size_t)8 << 20)

struct Kubelets {
    KubeClient *client;
    Fetcher *fetcher;
    GBytes *authority;  /* NULL for the cluster's */
    GHashTable *failed; /* the names of the nodes that did not answer last time */
};

Kubelets *kubelets_open(KubeClient *client, const char *ca_file, GError **error)
{
    GString *authority = ca_file ? text_read(ca_file, MOST_BYTES, error) : NULL;
    if (ca_file && !authority)
        return NULL;
    Kubelets kubelets = {client, fetcher_new(),
                         authority ? g_string_free_to_bytes(authority) : NULL,
                         g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return g_memdup2(&kubelets, sizeof kubelets);
}

void kubelets_destroy(Kubelets *kubelets)
{
    if (!kubelets)
        return;
    fetcher_destroy(kubelets->fetcher);
    g_bytes_unref(kubelets->authority);
    g_hash_table_unref(kubelets->failed);
    g_free(kubelets);
}

/* One kubelet's answer. */
typedef struct {
    const char *node;
    GHashTable *readings; /* CounterReading, by series */
    GStringChunk *text;
    bool has_failed;
} Scrape;

static CounterReading *reading_of(Scrape *scrape, ContainerLabels own)
{
    g_autofree char *series =
        g_strjoin("\n", scrape->node, own.namespace, own.pod, own.container, NULL);
    CounterReading *reading = g_hash_table_lookup(scrape->readings, series);
    if (reading)
        return reading;
    reading = g_new(CounterReading, 1);
    *reading = (CounterReading){g_string_chunk_insert(scrape->text, series),
                                scrape->node,
                                g_string_chunk_insert(scrape->text, own.namespace),
                                g_string_chunk_insert(scrape->text, own.pod),
                                g_string_chunk_insert(scrape->text, own.container),
                                NAN,
                                NAN,
                                NAN,
                                NAN};
    g_hash_table_insert(scrape->readings, (char *)reading->series, reading);
    return reading;
}

static void take_sample(void *data, GHashTable *labels, double value, double time)
{
    Scrape *scrape = data;
    const char *name = g_hash_table_lookup(labels, "__name__");
    ContainerLabels own = labels_of_container(labels);
    scrape->has_failed |= g_str_has_suffix(name, "scrape_error") && value > 0;
    if (!(*own.pod ? g_str_has_prefix(name, "container_") && *own.container
                   : g_str_has_prefix(name, "node_")))
        return;
    CounterReading *reading = reading_of(scrape, own);
    const char *quantity = strchr(name, '_') + 1;
    if (g_str_equal(quantity, "cpu_usage_seconds_total")) {
        reading->cpu_seconds = value;
        reading->time = time;
    } else if (g_str_equal(quantity, "memory_working_set_bytes")) {
        reading->memory = value;
    } else if (g_str_equal(quantity, "start_time_seconds")) {
        reading->started = value;
    }
}

/* An answer counts whole or not at all. */
static bool read_answer(const char *node, const FetchResponse *response, Counters *counters,
                        GError **error)
{
    if (response->status != 200)
        return error_set(error, ERROR_FAILED, "it answered %u%s", response->status,
                         response->status == KUBE_FORBIDDEN ? ", so brim may not get nodes/metrics"
                         : response->status == KUBE_UNAUTHORIZED
                             ? ", so it does not accept brim's credentials"
                             : "");
    g_autoptr(Source) source =
        source_of_text("its reply", response->body->str, response->body->len);
    g_autoptr(GHashTable) readings = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GStringChunk) text = g_string_chunk_new(4096);
    Scrape scrape = {node, readings, text, false};
    if (!exposition_read(source, take_sample, &scrape, error))
        return false;
    if (scrape.has_failed || !g_hash_table_size(readings))
        return error_set(error, ERROR_FAILED, "it could not measure its containers");
    GHashTableIter each;
    g_hash_table_iter_init(&each, readings);
    for (void *reading; g_hash_table_iter_next(&each, NULL, &reading);)
        counters_add(counters, reading);
    return true;
}

typedef struct {
    Kubelets *kubelets;
    Counters *counters;
    GPtrArray *asked; /* UsageNode */
    GPtrArray *troubles;
} Round;

static void add_trouble(const Round *round, const char *node, const char *why)
{
    g_ptr_array_add(round->troubles,
                    g_strdup_printf("No usage from the kubelet of %s: %s.", node, why));
    g_hash_table_add(round->kubelets->failed, g_strdup(node));
}

static void take_answer(size_t index, const FetchResponse *response, const GError *error,
                        void *data)
{
    const Round *round = data;
    const UsageNode *node = round->asked->pdata[index];
    g_autoptr(GError) cause = NULL;
    if (error || !read_answer(node->name, response, round->counters, &cause))
        add_trouble(round, node->name, (error ? error : cause)->message);
}

/* Those that failed last time come last, so that they hold no connection while others wait. */
static void choose_nodes(const Round *round, const UsageNode *nodes, size_t count)
{
    g_autoptr(GHashTable) failed = round->kubelets->failed;
    round->kubelets->failed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int has_failed = false; has_failed <= true; has_failed++) {
        for (const UsageNode *node = nodes; node < nodes + count; node++) {
            if (g_hash_table_contains(failed, node->name) != has_failed)
                continue;
            /* A node writes its own address, so that must not be able to change the URL. */
            if (node->address && g_hostname_is_ip_address(node->address))
                g_ptr_array_add(round->asked, (void *)node);
            else
                add_trouble(round, node->name, "the node has no InternalIP");
        }
    }
}

static void ask_all(Round *round, const FetchAccess *access, double seconds)
{
    size_t count = round->asked->len;
    g_autofree FetchRequest *requests = g_new(FetchRequest, count);
    g_auto(GStrv) urls = g_new0(char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        const UsageNode *node = round->asked->pdata[i];
        urls[i] =
            g_uri_join(G_URI_FLAGS_NONE, "https", NULL, node->address,
                       node->port > 0 ? node->port : USUAL_PORT, "/metrics/resource", NULL, NULL);
        requests[i] = (FetchRequest){.url = urls[i],
                                     .access = access,
                                     .accept = "text/plain",
                                     .seconds = fmin(seconds, PATIENCE),
                                     .most_bytes = MOST_BYTES};
    }
    fetch_all(round->kubelets->fetcher, requests, count, AT_ONCE, seconds, take_answer, round);
}

KubeUsage *kubelets_read(Kubelets *kubelets, const UsageNode *nodes, size_t count,
                         Counters *counters, double seconds, GError **error)
{
    g_auto(FetchAccess) access = {0};
    if (!kube_client_access(kubelets->client, &access, error))
        return NULL;
    g_clear_pointer(&access.server_name, g_free);
    access.is_unverified = false;
    if (kubelets->authority) {
        g_bytes_unref(access.authority);
        access.authority = g_bytes_ref(kubelets->authority);
    }
    g_autoptr(GPtrArray) asked = g_ptr_array_new();
    Round round = {kubelets, counters, asked, g_ptr_array_new_with_free_func(g_free)};
    choose_nodes(&round, nodes, count);
    ask_all(&round, &access, seconds);
    g_autoptr(KubeUsage) usage = counters_take(counters);
    g_ptr_array_extend_and_steal(usage->troubles, round.troubles);
    if (!count || usage->troubles->len < count)
        return g_steal_pointer(&usage);
    const char *first = usage->troubles->pdata[0];
    error_set(error, ERROR_FAILED, "no kubelet answered. %.*s", (int)strlen(first) - 1, first);
    return NULL;
}
