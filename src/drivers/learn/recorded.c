#include "drivers/learn/recorded.h"

#include <math.h>

#include "base/command.h"
#include "base/order.h"
#include "core/cpu/forecast.h"
#include "drivers/learn/stores.h"
#include "io/store/batches.h"
#include "io/store/jobs.h"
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

static void add_job(JobLog *log, const Job *job, const Batch *batch)
{
    g_autofree char *id = g_strdup_printf("%" G_GINT64_FORMAT, job->id);
    g_autofree char *command = command_line((const char *const *)job->argv);
    LoggedJob logged = logged_blank();
    logged.id = id;
    logged.user = g_get_user_name();
    logged.name = batch->name && *batch->name ? batch->name : command;
    logged.queue = batch->group ? batch->group : "";
    logged.submit = batch->submitted;
    logged.start = job->started;
    logged.run = job->ended - job->started;
    logged.limit = batch->limit;
    logged.cpus = logged.cpus_request = batch->cpus > 0 ? batch->cpus : NAN;
    logged.cpu_time = job->cpu_time;
    logged.memory = job->peak_memory > 0 ? job->peak_memory : NAN;
    logged.memory_request = batch->memory > 0 ? batch->memory : NAN;
    logged.failed = job->state != JOB_DONE;
    logged.is_timed_out = logged.failed && logged.run >= logged.limit;
    if (logged.run > 0)
        job_log_add(log, &logged);
}

JobLog *recorded_jobs(const Home *home, GError **error)
{
    g_autoptr(Store) store = stores_open(home, STORE_QUEUE, STORE_READER, STORES_PATIENCE, error);
    if (!store)
        return *error ? NULL : job_log_new();
    g_autoptr(JobLog) log = job_log_new();
    g_autoptr(GArray) ids = store_ids_after(store, 0, true, INT64_MAX);
    g_autoptr(Batch) batch = NULL;
    for (guint i = 0; i < ids->len; i++) {
        g_autoptr(Job) job = store_job(store, g_array_index(ids, int64_t, i));
        if (!job || !job_has_ended(job))
            continue;
        if (!batch || batch->id != job->batch) {
            g_clear_pointer(&batch, batch_destroy);
            batch = store_batch(store, job->batch);
        }
        if (batch)
            add_job(log, job, batch);
    }
    return store_check(store, error) ? g_steal_pointer(&log) : NULL;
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
