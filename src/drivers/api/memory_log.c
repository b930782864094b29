#include "drivers/api/memory_log.h"

#include "drivers/queue/views.h"
#include "io/host/clock.h"

/* The seconds between samples, and the jobs that are kept. A judgement: jobs are seldom measured
 * more often, and so many take little more than 1 MB. */
#define SAMPLE_SECONDS 1
#define MOST_JOBS 4096

typedef struct {
    int64_t job;
    double started;
    MemorySeries series;
    GList link;
} LoggedMemory;

struct MemoryLog {
    const Queue *queue;
    GHashTable *by_job;
    GQueue by_age; /* the one that was sampled longest ago is first */
    guint timer;
};

static void add_sample(const Job *job, double bytes, void *data)
{
    MemoryLog *log = data;
    double age = clock_unix() - job->started;
    LoggedMemory *logged = g_hash_table_lookup(log->by_job, &job->id);
    if (logged) {
        g_queue_unlink(&log->by_age, &logged->link);
    } else {
        logged = g_new(LoggedMemory, 1);
        *logged = (LoggedMemory){job->id, .link = {.data = logged}};
        g_hash_table_add(log->by_job, logged);
    }
    g_queue_push_tail_link(&log->by_age, &logged->link);
    MemorySeries *series = &logged->series;
    if (logged->started != job->started)
        *series = (MemorySeries){.from = MAX(age - SAMPLE_SECONDS, 0)};
    logged->started = job->started;
    profile_add(&series->bytes, age - series->from - series->bytes.seconds, bytes);
    if (log->by_age.length > MOST_JOBS)
        g_hash_table_remove(log->by_job, g_queue_pop_head_link(&log->by_age)->data);
}

static gboolean on_sample_due(void *data)
{
    MemoryLog *log = data;
    queue_list_memory(log->queue, add_sample, log);
    return G_SOURCE_CONTINUE;
}

MemoryLog *memory_log_new(const Queue *queue)
{
    MemoryLog *log = g_new(MemoryLog, 1);
    *log = (MemoryLog){queue, g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
                       .timer = g_timeout_add(1000 * SAMPLE_SECONDS, on_sample_due, log)};
    return log;
}

void memory_log_destroy(MemoryLog *log)
{
    if (!log)
        return;
    g_source_remove(log->timer);
    g_hash_table_unref(log->by_job);
    g_free(log);
}

MemorySeries memory_log_of(const MemoryLog *log, int64_t job, double started)
{
    const LoggedMemory *logged = g_hash_table_lookup(log->by_job, &job);
    /* An ended job has its supervisor's start, which is a moment later than the daemon's. */
    return logged && started < logged->started + logged->series.from + logged->series.bytes.seconds
               ? logged->series
               : (MemorySeries){0};
}
