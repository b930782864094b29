#include "drivers/kube/counters.h"

#include <math.h>
#include <stdint.h>

/* A container must have run for this many seconds to have a mean. Its start is only known to the
 * second. */
#define LEAST_AGE 5
/* Series of one container whose samples are this many seconds apart, or less, are both current. A
 * judgement: Prometheus scrapes once a minute by default, and a kubelet's samples are older. */
#define CURRENT_SECONDS 80

typedef struct {
    double time;
    double cpu_seconds;
    double seconds; /* over which cores is the mean */
    double cores;
    uint64_t round;
} Counter;

struct Counters {
    GHashTable *series; /* Counter */
    KubeUsage *usage;   /* of this round */
    GHashTable *places; /* in it, plus one, of each container and node */
    GString *key;
    double step;
    uint64_t round;
};

Counters *counters_new(double step)
{
    Counters counters = {g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                         kube_usage_new(),
                         g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                         g_string_new(""),
                         step,
                         0};
    return g_memdup2(&counters, sizeof counters);
}

void counters_destroy(Counters *counters)
{
    if (!counters)
        return;
    g_hash_table_unref(counters->series);
    kube_usage_destroy(counters->usage);
    g_hash_table_unref(counters->places);
    g_string_free(counters->key, true);
    g_free(counters);
}

/* False if the reading is no newer than the last, as from a replica that lags. */
static bool advance(Counter *counter, const CounterReading *reading, double step)
{
    if (reading->time == counter->time ||
        (reading->time < counter->time && reading->cpu_seconds <= counter->cpu_seconds))
        return false;
    double seconds = reading->time - counter->time;
    double used = reading->cpu_seconds - counter->cpu_seconds;
    /* A new counter may already have passed the old one, so the start must tell as well. */
    if (!(used >= 0 && seconds > 0) || reading->started > counter->time) {
        double age = reading->time - reading->started;
        seconds = age >= LEAST_AGE && age <= step + COUNTERS_YOUNG_SECONDS ? age : NAN;
        used = reading->cpu_seconds;
    }
    double cores = used / seconds;
    bool is_known = isfinite(cores) && cores >= 0;
    *counter = (Counter){reading->time, reading->cpu_seconds, is_known ? seconds : NAN,
                         is_known ? cores : NAN, counter->round};
    return true;
}

/* Series of one container measure the same thing, so they never add up. */
static void merge(KubeSample *kept, KubeSample other, bool has_peaks)
{
    if (other.time > kept->time) {
        KubeSample older = *kept;
        *kept = other;
        other = older;
    }
    bool is_current = kept->time - other.time <= CURRENT_SECONDS;
    if (is_current || has_peaks)
        kept->memory = fmax(kept->memory, other.memory);
    if (!is_current)
        return;
    if (other.cores > kept->cores || isnan(kept->cores)) {
        kept->cores = other.cores;
        kept->seconds = other.seconds;
    }
    kept->node = *kept->node ? kept->node : other.node;
    kept->is_repeat &= other.is_repeat;
}

static void add_sample(Counters *counters, KubeSample sample)
{
    KubeUsage *usage = counters->usage;
    GArray *samples = *sample.pod ? usage->containers : usage->nodes;
    const char *const names[] = {*sample.pod ? "" : sample.node, sample.namespace, sample.pod,
                                 sample.container};
    GString *key = g_string_truncate(counters->key, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        g_string_append_c(g_string_append(key, names[i]), '\n');
    sample.node = g_string_chunk_insert_const(usage->text, sample.node);
    sample.namespace = g_string_chunk_insert_const(usage->text, sample.namespace);
    sample.pod = g_string_chunk_insert(usage->text, sample.pod);
    sample.container = g_string_chunk_insert(usage->text, sample.container);
    size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(counters->places, key->str));
    if (place) {
        merge(&g_array_index(samples, KubeSample, place - 1), sample, counters->step > 0);
    } else {
        g_array_append_val(samples, sample);
        g_hash_table_insert(counters->places, g_strdup(key->str), GSIZE_TO_POINTER(samples->len));
    }
}

void counters_add(Counters *counters, const CounterReading *reading)
{
    if (!isfinite(reading->time))
        return;
    Counter *counter = g_hash_table_lookup(counters->series, reading->series);
    if (!counter) {
        counter = g_memdup2(&(Counter){NAN, NAN, NAN, NAN, 0}, sizeof *counter);
        g_hash_table_insert(counters->series, g_strdup(reading->series), counter);
    }
    counter->round = counters->round;
    bool is_new = advance(counter, reading, counters->step);
    /* A kubelet gives 0 for a container that it cannot measure. */
    double memory = reading->memory > 0 && isfinite(reading->memory) ? reading->memory : NAN;
    add_sample(counters,
               (KubeSample){reading->node, reading->namespace, reading->pod, reading->container,
                            counter->time, counter->seconds, counter->cores, memory, !is_new});
}

static gboolean is_missing(void *key G_GNUC_UNUSED, void *counter, void *counters)
{
    return ((const Counter *)counter)->round != ((const Counters *)counters)->round;
}

KubeUsage *counters_take(Counters *counters)
{
    g_hash_table_foreach_remove(counters->series, is_missing, counters);
    g_hash_table_remove_all(counters->places);
    counters->round++;
    KubeUsage *usage = counters->usage;
    counters->usage = kube_usage_new();
    return usage;
}
