#include "base/collector.h"

#include <math.h>

#include "base/command.h"
#include "base/hash.h"
#include "base/order.h"

/* The step is the median of at most this many intervals. A judgement: more would not change it. */
#define MOST_INTERVALS 100000
/* Samples that are closer than this many seconds count as simultaneous. */
#define SHORTEST_STEP 1e-3
/* Three series are kept for memory, its request and the deadline. */
#define MOST_EXTRA_SERIES (TRACE_SERIES - 3)

typedef struct {
    double time;
    double cpu;
    double request;
    float weight;
    uint32_t task;
} Kept;

typedef struct {
    TraceTask task;
    double earliest;
} Known;

struct Collector {
    Trace *trace;
    GHashTable *task_places; /* this and the machines' map to an index plus one */
    GHashTable *machine_places;
    GArray *tasks;                /* Known */
    GArray *samples;              /* Kept */
    GArray *series[TRACE_SERIES]; /* float, one for each sample */
};

UsageSample usage_sample_blank(void)
{
    UsageSample sample = {.time = NAN, .weight = 1, .cpu = NAN, .request = NAN};
    for (size_t i = 0; i < TRACE_SERIES; i++)
        sample.series[i] = NAN;
    return sample;
}

Collector *collector_new(void)
{
    Collector *collector = g_new(Collector, 1);
    *collector = (Collector){.trace = g_new0(Trace, 1),
                             .task_places = g_hash_table_new(g_str_hash, g_str_equal),
                             .machine_places = g_hash_table_new(g_str_hash, g_str_equal),
                             .tasks = g_array_new(false, false, sizeof(Known)),
                             .samples = g_array_new(false, false, sizeof(Kept))};
    collector->trace->text = g_string_chunk_new(4096);
    collector->trace->machines = g_ptr_array_new();
    collector->trace->warnings = g_ptr_array_new_with_free_func(g_free);
    return collector;
}

void collector_destroy(Collector *collector)
{
    if (!collector)
        return;
    trace_destroy(collector->trace);
    g_hash_table_unref(collector->task_places);
    g_hash_table_unref(collector->machine_places);
    g_array_unref(collector->tasks);
    g_array_unref(collector->samples);
    for (size_t i = 0; i < TRACE_SERIES && collector->series[i]; i++)
        g_array_unref(collector->series[i]);
    g_free(collector);
}

static bool is_extra(const char *series)
{
    return !command_word_in(series,
                            " " TRACE_MEMORY " " TRACE_MEMORY_REQUEST " " TRACE_DEADLINE " ");
}

int collector_series(Collector *collector, const char *name)
{
    Trace *trace = collector->trace;
    size_t extras = 0;
    for (size_t i = 0; i < trace->series_count; i++) {
        if (!g_ascii_strcasecmp(trace->series_names[i], name))
            return (int)i;
        extras += is_extra(trace->series_names[i]);
    }
    if (is_extra(name) && extras == MOST_EXTRA_SERIES)
        return -1;
    GArray *values = g_array_new(false, false, sizeof(float));
    for (guint i = 0; i < collector->samples->len; i++)
        g_array_append_vals(values, &(float){NAN}, 1);
    collector->series[trace->series_count] = values;
    trace->series_names[trace->series_count] = g_string_chunk_insert(trace->text, name);
    return (int)trace->series_count++;
}

static size_t place_of_machine(Collector *collector, const char *name)
{
    size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(collector->machine_places, name));
    if (place)
        return place - 1;
    GPtrArray *machines = collector->trace->machines;
    char *kept = g_string_chunk_insert(collector->trace->text, name);
    g_ptr_array_add(machines, kept);
    g_hash_table_insert(collector->machine_places, kept, GSIZE_TO_POINTER(machines->len));
    return machines->len - 1;
}

static uint32_t place_of_task(Collector *collector, const char *id)
{
    uint32_t place = GPOINTER_TO_UINT(g_hash_table_lookup(collector->task_places, id));
    if (place)
        return place - 1;
    char *kept = g_string_chunk_insert(collector->trace->text, id);
    g_array_append_vals(collector->tasks, &(Known){{.id = kept}, INFINITY}, 1);
    g_hash_table_insert(collector->task_places, kept, GUINT_TO_POINTER(collector->tasks->len));
    return collector->tasks->len - 1;
}

bool collector_add(Collector *collector, const UsageSample *sample)
{
    if (collector->samples->len == COLLECTOR_MOST_SAMPLES)
        return false;
    Kept kept = {sample->time, sample->cpu, sample->request, (float)sample->weight,
                 place_of_task(collector, sample->task)};
    Known *known = &g_array_index(collector->tasks, Known, kept.task);
    known->task.rows++;
    if (sample->time < known->earliest) {
        known->earliest = sample->time;
        known->task.name = sample->name && *sample->name ? hash_text(sample->name) : 0;
        known->task.machine = place_of_machine(collector, sample->machine ? sample->machine : "");
    }
    g_array_append_val(collector->samples, kept);
    for (size_t i = 0; i < collector->trace->series_count; i++)
        g_array_append_vals(collector->series[i], &(float){(float)sample->series[i]}, 1);
    return true;
}

size_t collector_count(const Collector *collector)
{
    return collector->samples->len;
}

static int compare_samples(const void *a, const void *b, void *samples)
{
    const Kept *first = (const Kept *)samples + *(const uint32_t *)a;
    const Kept *second = (const Kept *)samples + *(const uint32_t *)b;
    if (first->task != second->task)
        return first->task < second->task ? -1 : 1;
    return compare_numbers(first->time, second->time);
}

/* The lower median of the intervals, so that gaps do not count. Clock jitter is rounded away. */
static double usual_interval(const Kept *samples, const uint32_t *order, size_t count)
{
    g_autoptr(GArray) intervals = g_array_new(false, false, sizeof(double));
    for (size_t i = 1; i < count && intervals->len < MOST_INTERVALS; i++) {
        const Kept *before = &samples[order[i - 1]], *sample = &samples[order[i]];
        double interval = sample->time - before->time;
        if (sample->task == before->task && interval >= SHORTEST_STEP)
            g_array_append_val(intervals, interval);
    }
    if (!intervals->len)
        return COLLECTOR_USUAL_STEP;
    g_array_sort(intervals, compare_doubles);
    double median = g_array_index(intervals, double, (intervals->len - 1) / 2);
    const double units[] = {60, 1};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (fabs(remainder(median, units[i])) <= 0.02 * median)
            return median - remainder(median, units[i]);
    return median;
}

/* Adds a row with the mean of these samples, at the time of the last one. */
static void add_row(Collector *collector, const uint32_t *order, size_t count)
{
    Trace *trace = collector->trace;
    const Kept *samples = (const Kept *)collector->samples->data;
    const Kept *last = &samples[order[count - 1]];
    size_t row = trace->row_count++;
    double weight = 0, departure = 0;
    for (size_t i = 0; i < count; i++) {
        weight += samples[order[i]].weight;
        departure += samples[order[i]].weight * (samples[order[i]].cpu - last->cpu);
    }
    trace->time[row] = last->time;
    trace->cpu[row] = fmax(0, last->cpu + departure / weight);
    trace->request[row] = last->request;
    for (size_t series = 0; series < trace->series_count; series++) {
        double sum = 0, known = 0;
        for (size_t i = 0; i < count; i++) {
            float value = g_array_index(collector->series[series], float, order[i]);
            sum += isnan(value) ? 0 : value;
            known += !isnan(value);
        }
        trace->series[series][row] = known > 0 ? (float)(sum / known) : NAN;
    }
    trace->repairs.merged += count - 1;
    trace->start = fmin(trace->start, last->time);
    trace->end = fmax(trace->end, last->time);
}

/* Each step starts at its first sample, so a clock that drifts or jumps loses no row. */
static void add_rows(Collector *collector, const uint32_t *order, size_t count, double interval)
{
    Trace *trace = collector->trace;
    const Kept *samples = (const Kept *)collector->samples->data;
    double previous = NAN;
    for (size_t from = 0, to = 0; from < count; from = to) {
        double start = samples[order[from]].time;
        while (to < count && samples[order[to]].time - start < trace->step - interval / 2)
            to++;
        add_row(collector, order + from, to - from);
        double steps = (start - previous) / trace->step;
        if (steps >= 1.5) {
            trace->repairs.gaps++;
            trace->repairs.missing_steps += round(steps) - 1;
        } else if (fabs(steps - 1) > 0.1) {
            trace->repairs.uneven++;
        }
        previous = start;
    }
}

Trace *collector_finish(Collector *collector, double least_step)
{
    Trace *trace = collector->trace;
    size_t count = collector->samples->len;
    g_autofree uint32_t *order = g_new0(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    g_qsort_with_data(order, (int)count, sizeof *order, compare_samples, collector->samples->data);
    double interval = usual_interval((const Kept *)collector->samples->data, order, count);
    trace->interval = interval;
    trace->step = fmax(interval, least_step);
    trace->start = INFINITY;
    trace->end = -INFINITY;
    trace->time = g_new(double, count);
    trace->cpu = g_new(double, count);
    trace->request = g_new(double, count);
    for (size_t i = 0; i < trace->series_count; i++)
        trace->series[i] = g_new(float, count);
    trace->task_count = collector->tasks->len;
    trace->tasks = g_new(TraceTask, trace->task_count);
    for (size_t i = 0, done = 0; i < trace->task_count; i++) {
        TraceTask task = g_array_index(collector->tasks, Known, i).task;
        task.first = trace->row_count;
        add_rows(collector, order + done, task.rows, interval);
        done += task.rows;
        task.rows = trace->row_count - task.first;
        trace->tasks[i] = task;
    }
    return g_steal_pointer(&collector->trace);
}
