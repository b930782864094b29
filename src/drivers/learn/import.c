#include "drivers/learn/import.h"

#include <math.h>

#include "core/runtime/job_history.h"
#include "drivers/learn/stores.h"
#include "io/formats/accounting.h"
#include "io/host/caller.h"
#include "io/store/logged.h"

typedef struct {
    Store *store;
    const char *directory;
    Imported *imported;
    double processors;
} Import;

static void take(const JobSink *accounting, const LoggedJob *read)
{
    Import *import = accounting->target;
    LoggedJob job = *read;
    job.submit += accounting->epoch;
    job.start += accounting->epoch;
    import->processors = fmax(import->processors, accounting->processors);
    bool is_new = store_add_logged(import->store, &job);
    (*(is_new ? &import->imported->jobs : &import->imported->duplicates))++;
    if (!is_new || !job.is_command)
        return;
    const char *const argv[] = {"sh", "-c", job.name, NULL};
    store_add_timing(import->store,
                     &(Timing){signature_of_command(argv, import->directory, caller_file_size),
                               logged_end(&job), job.run, job.failed});
}

static void save_traffic(Store *store, const char *name, const JobLog *log, double processors)
{
    QueueTraffic traffic = {.name = (char *)name,
                            .processors = isnan(processors) ? job_log_peak_cpus(log) : processors};
    for (guint i = 0; i < log->jobs->len; i++) {
        const LoggedJob *job = job_log_at(log, i);
        node_history_arrive(&traffic.history, job->submit, logged_cpus(job));
        node_history_end(&traffic.history, job->run);
    }
    store_save_traffic(store, &traffic);
}

static void learn_traffic(Store *store, const JobLog *log, double processors)
{
    save_traffic(store, "", log, processors);
    g_autoptr(GHashTable) queues =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    for (guint i = 0; i < log->jobs->len; i++) {
        const LoggedJob *job = job_log_at(log, i);
        if (!g_hash_table_contains(queues, job->queue))
            g_hash_table_insert(queues, (char *)job->queue, g_array_new(false, false, sizeof *job));
        g_array_append_vals(g_hash_table_lookup(queues, job->queue), job, 1);
    }
    g_hash_table_remove(queues, "");
    GHashTableIter each;
    g_hash_table_iter_init(&each, queues);
    for (void *name, *jobs; g_hash_table_iter_next(&each, &name, &jobs);)
        save_traffic(store, name, &(JobLog){.jobs = jobs}, NAN);
}

/* It starts afresh, so that the result does not depend on the order of imports. */
static void train(Store *store, double processors)
{
    g_autoptr(JobLog) log = store_latest_logged(store, IMPORT_TRAINING_JOBS);
    learn_traffic(store, log, processors);
    job_history_sort(log);
    g_autoptr(JobHistory) history = job_history_new();
    for (guint i = 0; i < log->jobs->len; i++) {
        FinishedJob job = finished_job_of_logged(job_log_at(log, i));
        job_history_learn(history, &job);
    }
    stores_save_learner(store, &history->learner);
}

bool import_logs(Store *accounting, char *const *paths, const char *directory, Reading *reading,
                 Imported *imported, GError **error)
{
    *imported = (Imported){0};
    Import import = {accounting, directory, imported, NAN};
    store_begin(accounting, true);
    bool is_read = store_check(accounting, error);
    for (; is_read && *paths; paths++)
        is_read = accounting_read(&(JobSink){.reading = reading, .take = take, .target = &import},
                                  *paths, error);
    if (!is_read) {
        store_roll_back(accounting);
        return false;
    }
    if (imported->jobs)
        train(accounting, import.processors);
    return store_commit(accounting, error);
}
