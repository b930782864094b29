#include "drivers/learn/recorded.h"

#include <math.h>

#include "base/order.h"
#include "core/cpu/forecast.h"
#include "drivers/learn/stores.h"
#include "io/store/runs.h"

/* The step grows to keep the samples below this. A judgement: such a trace is quick to train on. */
#define USUAL_MOST_SAMPLES 2e6
/* An end later than this, some 3,000 years, is damaged data. */
#define MOST_SECONDS 1e11

GArray *recorded_runs(const Home *home, GError **error)
{
    g_autoptr(Store) store = stores_open(home, STORE_QUEUE, STORE_READER, STORES_PATIENCE, error);
    g_autoptr(GArray) runs = store ? store_all_runs(store) : NULL;
    if (*error || (store && !store_check(store, error)))
        return NULL;
    if (runs && runs->len)
        return g_steal_pointer(&runs);
    error_set(error, ERROR_FAILED,
              "no job has been recorded yet; `brim run` and `brim submit` do that");
    return NULL;
}

double recorded_step(const GArray *runs)
{
    g_autofree double *lengths = g_new(double, runs->len);
    double total = 0;
    for (guint i = 0; i < runs->len; i++)
        total += lengths[i] = g_array_index(runs, Run, i).profile.seconds;
    qsort(lengths, runs->len, sizeof *lengths, compare_doubles);
    return ceil(fmax(forecast_step(lengths[runs->len / 2]), total / USUAL_MOST_SAMPLES));
}

static double steps_of(const Run *run, double step)
{
    return fabs(run->ended) < MOST_SECONDS ? fmax(1, round(run->profile.seconds / step)) : 0;
}

double recorded_count(const GArray *runs, double step)
{
    double count = 0;
    for (guint i = 0; i < runs->len; i++)
        count += steps_of(&g_array_index(runs, Run, i), step);
    return count;
}

void recorded_samples(const GArray *runs, double step,
                      void (*take)(void *data, const UsageSample *sample), void *data)
{
    for (guint i = 0; i < runs->len; i++) {
        const Run *run = &g_array_index(runs, Run, i);
        g_autofree char *task = g_strdup_printf("%u", i + 1), *name = run_name(run);
        UsageSample sample = usage_sample_blank();
        sample.task = task;
        sample.name = name;
        sample.request = run_request(run);
        sample.series[0] = run->peak_memory > 0 ? round(run->peak_memory) : NAN;
        for (size_t at = 0; (double)at < steps_of(run, step); at++) {
            double age = (double)at * step;
            sample.time = round(run->ended - run->profile.seconds) + age;
            sample.cpu = round(1e4 * fmax(0, profile_mean(&run->profile, age, age + step))) / 1e4;
            take(data, &sample);
        }
    }
}
