#include "drivers/api/load.h"

#include <math.h>
#include <unistd.h>

#include "base/order.h"
#include "io/host/clock.h"
#include "io/host/machine.h"
#include "io/report/json.h"

/* The latest forecast errors that set the least width of the band. With 39, the second lowest and
 * the second highest are the 5% and 95% points. */
#define MISSES 39

typedef struct {
    double time;
    double busy;
    LoadView expected; /* at the sample before */
} LoadSample;

static const Field sample_fields[] = {
    NAMED_FIELD(LoadSample, REAL, time),
    NAMED_FIELD(LoadSample, REAL, busy),
    FIELD(LoadSample, "cores", REAL, expected.cores),
    FIELD(LoadSample, "low", REAL, expected.low),
    FIELD(LoadSample, "high", REAL, expected.high),
    {0},
};

struct LoadLog {
    Queue *queue;
    double margin;
    double cores;
    Machine *machine;
    Counters counters;
    double read_at;
    guint timer;
    LoadView forecast[FORECAST_HORIZONS];
    LoadSample samples[LOAD_SAMPLES];
    size_t count; /* ever */
};

/* The queue's forecast assumes that other work stays constant. This widens its band to cover nine
 * in ten of the recent errors. */
static void widen_band(LoadLog *log)
{
    double misses[MISSES];
    size_t count = MIN(log->count - 1, MISSES), passed = count == MISSES;
    for (size_t i = 0; i < count; i++) {
        const LoadSample *sample = &log->samples[(log->count - 1 - i) % LOAD_SAMPLES];
        misses[i] = sample->busy - fmin(sample->expected.cores, log->cores);
    }
    qsort(misses, count, sizeof *misses, compare_doubles);
    for (LoadView *next = log->forecast; count && next < log->forecast + FORECAST_HORIZONS;
         next++) {
        next->low = fmin(next->low, fmax(next->cores + misses[passed], 0));
        next->high = fmax(next->high, fmin(next->cores + misses[count - 1 - passed], log->cores));
    }
}

static gboolean on_sample_due(void *data)
{
    LoadLog *log = data;
    Counters counters;
    machine_read_counters(log->machine, &counters);
    double now = clock_steady(), seconds = now - log->read_at;
    double busy = log->cores * machine_load(&log->counters, &counters, seconds);
    log->counters = counters;
    log->read_at = now;
    size_t horizon = 0;
    while (horizon + 1 < FORECAST_HORIZONS && log->forecast[horizon + 1].ahead <= seconds)
        horizon++;
    log->samples[log->count++ % LOAD_SAMPLES] =
        (LoadSample){clock_unix(), busy, log->forecast[horizon]};
    queue_forecast_load(log->queue,
                        &(WatchView){WATCH_DEFAULT_RULES, .cores = log->cores, .busy = busy},
                        log->margin, log->forecast);
    widen_band(log);
    return G_SOURCE_CONTINUE;
}

LoadLog *load_log_new(Queue *queue, double margin)
{
    LoadLog *log = g_new0(LoadLog, 1);
    log->queue = queue;
    log->margin = margin;
    log->cores = (double)sysconf(_SC_NPROCESSORS_ONLN);
    log->machine = machine_open("");
    machine_read_counters(log->machine, &log->counters);
    log->read_at = clock_steady();
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++)
        fields_set_unknown(load_view_fields, &log->forecast[horizon]);
    log->timer = g_timeout_add(1000 * LOAD_SECONDS, on_sample_due, log);
    return log;
}

void load_log_destroy(LoadLog *log)
{
    if (!log)
        return;
    g_source_remove(log->timer);
    machine_destroy(log->machine);
    g_free(log);
}

double load_log_busy(const LoadLog *log)
{
    return log->count ? log->samples[(log->count - 1) % LOAD_SAMPLES].busy : NAN;
}

const LoadView *load_log_forecast(const LoadLog *log)
{
    return log->forecast;
}

json_t *load_log_json(const LoadLog *log)
{
    json_t *samples = json_array();
    for (size_t i = log->count - MIN(log->count, LOAD_SAMPLES); i < log->count; i++)
        json_array_append_new(samples,
                              json_of_fields(sample_fields, &log->samples[i % LOAD_SAMPLES]));
    return json_pack("{so so so so}", "time", json_of_real(clock_unix()), "cores",
                     json_of_real(log->cores), "samples", samples, "forecast",
                     json_of_rows(load_view_fields, log->forecast,
                                  log->count ? FORECAST_HORIZONS : 0, sizeof(LoadView)));
}
