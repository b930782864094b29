#include "drivers/slurm/namesakes.h"

#include "base/hash.h"

/* Past this many, all are dropped, and learned again as jobs end. A judgement: some 70 MB. */
#define MOST_KINDS 500000

int64_t namesakes_key(const JobRequest *request)
{
    uint64_t hash = hash_number((uint64_t)request->user, (uint64_t)request->key[MATCH_SETTINGS]);
    return hash_key(hash_number(hash, (uint64_t)request->cpus));
}

void namesakes_add(GHashTable *table, const JobRequest *request, const LoggedJob *job)
{
    /* One that failed early says nothing of those that work; one that ran out of time does. */
    if (job->failed && !(job->run >= job->limit))
        return;
    if (g_hash_table_size(table) >= MOST_KINDS)
        g_hash_table_remove_all(table);
    int64_t key = namesakes_key(request);
    Namesakes *like = g_hash_table_lookup(table, &key);
    if (!like)
        g_hash_table_insert(table, g_memdup2(&key, sizeof key), like = g_new0(Namesakes, 1));
    memmove(like->seconds + 1, like->seconds, (MOST_NAMESAKES - 1) * sizeof(float));
    memmove(like->cores + 1, like->cores, (MOST_NAMESAKES - 1) * sizeof(float));
    like->seconds[0] = (float)job->run;
    like->cores[0] = (float)(job->cpu_time / job->run);
    like->count += like->count < MOST_NAMESAKES;
}

Namesakes namesakes_of(GHashTable *table, const JobRequest *request)
{
    const Namesakes *like = g_hash_table_lookup(table, &(int64_t){namesakes_key(request)});
    return like ? *like : (Namesakes){0};
}
