#include "drivers/learn/track_record.h"

#include <math.h>

#include "base/hash.h"
#include "drivers/learn/import.h"
#include "drivers/learn/stores.h"
#include "io/store/logged.h"

/* Past either, all of that table is forgotten, and learned again as jobs end. */
#define MOST_KINDS 500000
#define MOST_FINISHED_JOBS 2000000

struct TrackRecord {
    Learner learner;
    GHashTable *users; /* arrays of FinishedJob, by end */
    size_t finished_jobs;
    GHashTable *kinds; /* Namesakes */
};

int64_t track_record_key(const JobRequest *ask)
{
    return hash_key(hash_number(
        hash_number((uint64_t)ask->user, (uint64_t)ask->key[MATCH_SETTINGS]), (uint64_t)ask->cpus));
}

static void remember_kind(TrackRecord *record, const JobRequest *ask, const LoggedJob *job)
{
    if (g_hash_table_size(record->kinds) >= MOST_KINDS)
        g_hash_table_remove_all(record->kinds);
    int64_t key = track_record_key(ask);
    Namesakes *signature = g_hash_table_lookup(record->kinds, &key);
    if (!signature)
        g_hash_table_insert(record->kinds, g_memdup2(&key, sizeof key),
                            signature = g_new0(Namesakes, 1));
    memmove(signature->seconds + 1, signature->seconds, (TRACK_RECORD_RUNS - 1) * sizeof(float));
    memmove(signature->cores + 1, signature->cores, (TRACK_RECORD_RUNS - 1) * sizeof(float));
    signature->seconds[0] = (float)job->run;
    signature->cores[0] = (float)(job->cpu_time / job->run);
    signature->count += signature->count < TRACK_RECORD_RUNS;
}

static void remember(TrackRecord *record, const LoggedJob *job)
{
    FinishedJob finished_job = finished_job_of_logged(job);
    if (record->finished_jobs++ >= MOST_FINISHED_JOBS) {
        g_hash_table_remove_all(record->users);
        record->finished_jobs = 1;
    }
    GArray *ended = g_hash_table_lookup(record->users, &finished_job.ask.user);
    if (!ended)
        g_hash_table_insert(record->users, g_memdup2(&finished_job.ask.user, sizeof(int64_t)),
                            ended = g_array_new(false, false, sizeof finished_job));
    if (ended->len == EVIDENCE_DEPTH * 5 / 4) {
        record->finished_jobs -= ended->len - EVIDENCE_DEPTH;
        g_array_remove_range(ended, 0, ended->len - EVIDENCE_DEPTH);
    }
    guint place = ended->len;
    while (place && g_array_index(ended, FinishedJob, place - 1).ended > finished_job.ended)
        place--;
    g_array_insert_val(ended, place, finished_job);
    /* One that failed at once says nothing of those that work; one that ran out of time does. */
    if (!job->failed || job->run >= job->limit)
        remember_kind(record, &finished_job.ask, job);
}

TrackRecord *track_record_new(Store *accounting)
{
    TrackRecord *record = g_new0(TrackRecord, 1);
    record->users =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, (GDestroyNotify)g_array_unref);
    record->kinds = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    stores_load_learner(accounting, &record->learner);
    g_autoptr(JobLog) log =
        accounting ? store_latest_logged(accounting, IMPORT_TRAINING_JOBS) : job_log_new();
    for (guint i = 0; i < log->jobs->len; i++)
        remember(record, job_log_at(log, i));
    return record;
}

void track_record_destroy(TrackRecord *record)
{
    if (record) {
        g_hash_table_unref(record->users);
        g_hash_table_unref(record->kinds);
    }
    g_free(record);
}

Namesakes track_record_namesakes(const TrackRecord *record, const JobRequest *ask)
{
    const Namesakes *signature =
        g_hash_table_lookup(record->kinds, &(int64_t){track_record_key(ask)});
    return signature ? *signature : (Namesakes){0};
}

static Evidence evidence_for(const TrackRecord *record, const JobRequest *ask)
{
    const GArray *ended = g_hash_table_lookup(record->users, &ask->user);
    return evidence_before(ended ? (const FinishedJob *)ended->data : NULL, ended ? ended->len : 0,
                           ask);
}

Duration track_record_predict(const TrackRecord *record, const JobRequest *ask)
{
    Candidates lesson;
    Evidence evidence = evidence_for(record, ask);
    return learner_predict(&record->learner, ask, &evidence, &lesson, NULL);
}

const Learner *track_record_learner(const TrackRecord *record)
{
    return &record->learner;
}

Range track_record_learn(TrackRecord *record, const LoggedJob *job)
{
    JobRequest ask = job_request_of_logged(job);
    Evidence evidence = evidence_for(record, &ask);
    Range range = learner_review(&record->learner, &ask, &evidence, job->run);
    remember(record, job);
    return range;
}
