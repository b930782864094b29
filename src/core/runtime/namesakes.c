#include "core/runtime/namesakes.h"

#include <math.h>

#include "base/hash.h"
#include "base/job_name.h"
#include "core/runtime/finished_job.h"

/* Past this many, all are dropped, and learned again as jobs end. A judgement: some 130 MB. */
#define MOST_KINDS 500000
/* Limits and memory within this ratio are near. A judgement: users adjust a request by less, and
 * whole cores multiply the memory of each CPU by at most this. */
#define NEAR_RATIO 4
/* Slurm gives this limit, in seconds, to a job that starts with none. */
#define YEAR (365 * 86400.0)
/* The margin over the longest like job. A judgement: it covers the usual scatter of repeated
 * jobs. */
#define SAFE_FACTOR 1.2

typedef struct {
    float seconds;
    float cores;
    float limit;
    float memory;
    float cpus_request;
    float cpus;
} Namesake;

typedef struct {
    size_t count;
    Namesake jobs[MOST_NAMESAKES]; /* newest first */
} Latest;

int64_t namesakes_key(const LoggedJob *job, double cpus)
{
    JobRequest request = job_request_of_logged(job);
    uint64_t hash = hash_number((uint64_t)request.user, (uint64_t)request.key[MATCH_SETTINGS]);
    return hash_key(
        hash_number(hash_bytes(hash, job->comment, strlen(job->comment)), (uint64_t)cpus));
}

static double limit_of(const LoggedJob *job)
{
    return job->limit < YEAR ? job->limit : YEAR;
}

static void add(GHashTable *table, int64_t key, const Namesake *job)
{
    Latest *latest = g_hash_table_lookup(table, &key);
    if (!latest)
        g_hash_table_insert(table, g_memdup2(&key, sizeof key), latest = g_new0(Latest, 1));
    memmove(latest->jobs + 1, latest->jobs, (MOST_NAMESAKES - 1) * sizeof *job);
    latest->jobs[0] = *job;
    latest->count += latest->count < MOST_NAMESAKES;
}

void namesakes_add(GHashTable *table, const LoggedJob *job)
{
    /* One that failed early says nothing of those that work; one that ran out of time does. */
    if ((job->failed && !(job->run >= job->limit)) || !job_name_is_own(job->name))
        return;
    if (g_hash_table_size(table) >= MOST_KINDS)
        g_hash_table_remove_all(table);
    double cpus = logged_cpus(job), asked = job->cpus_request > 0 ? job->cpus_request : cpus;
    Namesake namesake = {(float)job->run,      (float)(job->cpu_time / job->run),
                         (float)limit_of(job), (float)job->memory_request,
                         (float)asked,         (float)cpus};
    add(table, namesakes_key(job, cpus), &namesake);
    if (asked != cpus)
        add(table, namesakes_key(job, asked), &namesake);
}

static bool are_far(double a, double b)
{
    return a > NEAR_RATIO * b || b > NEAR_RATIO * a;
}

Namesakes namesakes_of(GHashTable *table, const LoggedJob *job)
{
    bool waits = isnan(job->cpus);
    double cpus = waits ? job->cpus_request : job->cpus;
    Namesakes like = {.cpus = cpus};
    const Latest *latest = g_hash_table_lookup(table, &(int64_t){namesakes_key(job, cpus)});
    for (size_t i = 0; latest && i < latest->count; i++) {
        const Namesake *other = &latest->jobs[i];
        if ((waits ? other->cpus_request : other->cpus) != cpus ||
            are_far(other->limit, limit_of(job)) || are_far(other->memory, job->memory_request))
            continue;
        like.seconds[like.count] = (float)(other->seconds * fmax(limit_of(job) / other->limit, 1));
        like.cores[like.count++] = other->cores;
        like.cpus = fmax(like.cpus, other->cpus);
    }
    return like;
}

/* It goes by the longest like job, because with few jobs a high quantile is the limit itself. */
double namesakes_safe_seconds(const Namesakes *namesakes, const Duration *duration, double elapsed)
{
    if (namesakes->count < LEAST_NAMESAKES)
        return NAN;
    double seconds = elapsed + duration_left(duration, elapsed, 0.5);
    for (size_t i = 0; i < namesakes->count; i++)
        seconds = fmax(seconds, namesakes->seconds[i]);
    return SAFE_FACTOR * seconds;
}
