#include "learn/track_record.h"

#include <math.h>

#include "learn/import.h"
#include "learn/stores.h"
#include "model/hash.h"
#include "store/logged.h"

/* Past either, all of that table is forgotten, and learned again as jobs end. */
#define MOST_KINDS 500000
#define MOST_PRECEDENTS 2000000

struct TrackRecord {
    Learner learner;
    GHashTable *users; /* arrays of Precedent, by end */
    size_t precedents;
    GHashTable *kinds; /* Namesakes */
};

int64_t track_record_key(const Ask *ask)
{
    return hash_key(hash_number(hash_number((uint64_t)ask->user, (uint64_t)ask->key[LIKE_SETTINGS]),
                                (uint64_t)ask->cpus));
}

static void remember_kind(TrackRecord *record, const Ask *ask, const LoggedJob *job)
{
    if (g_hash_table_size(record->kinds) >= MOST_KINDS)
        g_hash_table_remove_all(record->kinds);
    int64_t key = track_record_key(ask);
    Namesakes *kind = g_hash_table_lookup(record->kinds, &key);
    if (!kind)
        g_hash_table_insert(record->kinds, g_memdup2(&key, sizeof key),
                            kind = g_new0(Namesakes, 1));
    memmove(kind->seconds + 1, kind->seconds, (TRACK_RECORD_RUNS - 1) * sizeof(float));
    memmove(kind->cores + 1, kind->cores, (TRACK_RECORD_RUNS - 1) * sizeof(float));
    kind->seconds[0] = (float)job->run;
    kind->cores[0] = (float)(job->cpu_time / job->run);
    kind->count += kind->count < TRACK_RECORD_RUNS;
}

static void remember(TrackRecord *record, const LoggedJob *job)
{
    Precedent precedent = precedent_of_logged(job);
    if (record->precedents++ >= MOST_PRECEDENTS) {
        g_hash_table_remove_all(record->users);
        record->precedents = 1;
    }
    GArray *ended = g_hash_table_lookup(record->users, &precedent.ask.user);
    if (!ended)
        g_hash_table_insert(record->users, g_memdup2(&precedent.ask.user, sizeof(int64_t)),
                            ended = g_array_new(false, false, sizeof precedent));
    if (ended->len == EVIDENCE_DEPTH * 5 / 4) {
        record->precedents -= ended->len - EVIDENCE_DEPTH;
        g_array_remove_range(ended, 0, ended->len - EVIDENCE_DEPTH);
    }
    guint place = ended->len;
    while (place && g_array_index(ended, Precedent, place - 1).ended > precedent.ended)
        place--;
    g_array_insert_val(ended, place, precedent);
    /* One that failed at once says nothing of those that work; one that ran out of time does. */
    if (!job->failed || job->run >= job->limit)
        remember_kind(record, &precedent.ask, job);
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

Namesakes track_record_namesakes(const TrackRecord *record, const Ask *ask)
{
    const Namesakes *kind = g_hash_table_lookup(record->kinds, &(int64_t){track_record_key(ask)});
    return kind ? *kind : (Namesakes){0};
}

static Evidence evidence_for(const TrackRecord *record, const Ask *ask)
{
    const GArray *ended = g_hash_table_lookup(record->users, &ask->user);
    return evidence_before(ended ? (const Precedent *)ended->data : NULL, ended ? ended->len : 0,
                           ask);
}

Duration track_record_predict(const TrackRecord *record, const Ask *ask)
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
    Ask ask = ask_of_logged(job);
    Evidence evidence = evidence_for(record, &ask);
    Range range = learner_review(&record->learner, &ask, &evidence, job->run);
    remember(record, job);
    return range;
}
