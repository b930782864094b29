#include "drivers/slurm/usage.h"

#include <math.h>

#include "core/cpu/fit.h"
#include "drivers/slurm/knowledge.h"

#define MOST_KINDS 200000

Samples *knowledge_samples(const Advisor *advisor, const SlurmJob *job)
{
    char key[128];
    g_strlcpy(key, job->nodes, sizeof key);
    g_strlcat(key, "/", sizeof key);
    g_strlcat(key, job->id, sizeof key);
    Samples *samples = g_hash_table_lookup(advisor->samples, key);
    return samples && samples->stale_at >= advisor->state->time ? samples : NULL;
}

static size_t add_trail(FitPoint *points, size_t count, const Trail *trail, double weight)
{
    for (size_t i = 0; trail && i < trail->count; i++)
        points[count++] = (FitPoint){trail->cores[i], weight * pow(0.9, (double)i)};
    return count;
}

Mixture knowledge_use(const Advisor *advisor, const SlurmJob *job)
{
    const Samples *own = job->is_running ? knowledge_samples(advisor, job) : NULL;
    if (!own && !job->is_pending)
        return mixture_constant(job->cpus);
    JobRequest ask = knowledge_request(advisor, job);
    Namesakes namesakes = namesakes_of(advisor->namesakes, &ask);
    FitPoint points[MOST_NAMESAKES + 2 * TRAIL_STEPS];
    size_t count = 0;
    for (size_t i = 0; i < namesakes.count; i++)
        if (namesakes.cores[i] >= 0)
            points[count++] = (FitPoint){namesakes.cores[i], 1};
    bool has_warmed_up = own && advisor->state->time - job->start > FLEET_WARM_UP_SECONDS &&
                         own->trail.count == TRAIL_STEPS;
    if (count < LEAST_NAMESAKES && !has_warmed_up)
        return mixture_constant(job->cpus);
    /* Means hide the bursts that samples show. */
    count = add_trail(points, count,
                      g_hash_table_lookup(advisor->steps, &(int64_t){namesakes_key(&ask)}), 0.5);
    return fit_mixture(points, add_trail(points, count, own ? &own->trail : NULL, 1));
}

void knowledge_share_sample(Advisor *advisor, const SlurmJob *job, double cores)
{
    JobRequest ask = knowledge_request(advisor, job);
    int64_t key = namesakes_key(&ask);
    if (g_hash_table_size(advisor->steps) >= MOST_KINDS)
        g_hash_table_remove_all(advisor->steps);
    Trail *trail = g_hash_table_lookup(advisor->steps, &key);
    if (!trail)
        g_hash_table_insert(advisor->steps, g_memdup2(&key, sizeof key), trail = g_new0(Trail, 1));
    trail_add(trail, 1, cores, 1);
}
