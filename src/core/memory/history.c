#include "core/memory/history.h"

#include <math.h>

#include "base/hash.h"
#include "core/memory/distribution.h"

/* Enough jobs to show a peak that one in a hundred has, and few enough to scan for each job. */
#define DEPTH 512
/* Fewer whole peaks than this lower no request. A judgement: two may agree by chance. */
#define LEAST_JOBS 3
/* Overruns are kept for one to two blocks of so many jobs. A judgement: users change. */
#define BLOCK 64

typedef struct {
    double bytes; /* a lower bound unless it is complete */
    int64_t name;
    float request;
    float cpus;
    float log_input;
    float weight;
    bool is_complete;
    bool is_killed;
} PastJob;

void memory_history_add(MemoryHistory *history, const LoggedJob *job, size_t burst)
{
    /* Samples of use often miss the peak at which a job is killed. */
    double bytes = job->is_out_of_memory ? fmax(job->memory, job->memory_request) : job->memory;
    if (!(bytes > 0))
        return;
    if (!history->jobs)
        history->jobs = g_array_new(false, false, sizeof(PastJob));
    /* Old jobs go in batches, so that the rest are seldom moved. */
    if (history->jobs->len >= DEPTH * 5 / 4)
        g_array_remove_range(history->jobs, 0, history->jobs->len - DEPTH);
    PastJob past = {bytes,
                    hash_text(job->name),
                    (float)job->memory_request,
                    (float)job->cpus,
                    job->input_bytes > 0 ? logf((float)job->input_bytes) : NAN,
                    powf((float)burst, (float)-0.25),
                    !job->failed && !job->is_out_of_memory && !job->is_timed_out,
                    job->is_out_of_memory};
    g_array_append_val(history->jobs, past);
}

void memory_history_clear(MemoryHistory *history)
{
    g_clear_pointer(&history->jobs, g_array_unref);
}

void memory_overruns_add(MemoryOverruns *overruns, const LoggedJob *job)
{
    if (!(job->memory > 0 && job->memory_request > 0) || job->is_out_of_memory)
        return;
    if (++overruns->jobs % (size_t)BLOCK == 0)
        *overruns = (MemoryOverruns){{0, overruns->highest[0]}, overruns->jobs};
    overruns->highest[0] = fmaxf(overruns->highest[0], (float)(job->memory / job->memory_request));
}

/* What either leaves unknown does not differ. */
static bool asks_the_same(const PastJob *past, const LoggedJob *job)
{
    return !islessgreater(past->request, (float)job->memory_request) &&
           !islessgreater(past->cpus, (float)job->cpus);
}

/* The newest come first. */
static void take_samples(const PastJob *end, size_t count, const LoggedJob *job,
                         MemorySample *samples)
{
    double log_input = job->input_bytes > 0 ? log(job->input_bytes) : NAN, same = 0, later_top = 0;
    int64_t name = hash_text(job->name);
    double namesakes = 0;
    for (const PastJob *past = end - count; past < end; past++) {
        same += past->is_complete && asks_the_same(past, job);
        namesakes += past->is_complete && past->name == name && asks_the_same(past, job);
    }
    double renamed = 1 / (1 + namesakes * 0.3);
    double rank[2] = {0}, a = 2, b = 4, other = 0.3 / (1 + same / 3);
    double up = 1, down = 0, local = 0;
    for (size_t i = 0; i < count; i++) {
        const PastJob *past = end - 1 - i;
        MemorySample *sample = &samples[i];
        bool is_same = asks_the_same(past, job);
        *sample = (MemorySample){past->bytes, past->log_input - log_input,
                                 past->weight * (1 + a * b / (b + rank[is_same]++)),
                                 past->is_complete, !past->is_complete};
        if (past->name != name)
            sample->weight *= renamed;
        if (!isnan(sample->log_size))
            sample->weight /= 1 + local * fabs(sample->log_size);
        if (past->is_killed && past->bytes >= later_top)
            sample->bytes *= MEMORY_AFTER_KILL;
        if (past->is_complete && past->bytes > later_top)
            later_top = past->bytes;
        if (!is_same) {
            sample->weight *= other;
            float ratio = (float)job->memory_request / past->request;
            if (ratio > 0 && !past->is_killed)
                sample->bytes *= powf(ratio, (float)(ratio > 1 ? up : down));
        }
    }
}

MemorySize memory_history_size(const MemoryHistory *history, const MemoryOverruns *overruns,
                               const LoggedJob *job, size_t burst, double risk)
{
    double request = job->memory_request > 0 ? job->memory_request : NAN;
    double ceiling = request * fmax(1, 1 * fmaxf(overruns->highest[0], overruns->highest[1]));
    if (fmaxf(overruns->highest[0], overruns->highest[1]) <= 1)
        ceiling = request;
    MemorySize size = {NAN, .typical = NAN, .highest = NAN};
    MemorySample samples[DEPTH];
    size_t whole = 0;
    double beyond = INFINITY;
    if (history->jobs) {
        size.jobs = MIN(history->jobs->len, DEPTH);
        const PastJob *end = &g_array_index(history->jobs, PastJob, history->jobs->len);
        take_samples(end, size.jobs, job, samples);
        for (size_t i = 0; i < size.jobs; i++) {
            whole += samples[i].is_complete;
            size.killed += (end - 1 - i)->is_killed;
            if (!((end - 1 - i)->bytes <= size.highest))
                size.highest = (end - 1 - i)->bytes;
            if (-samples[i].log_size < beyond)
                beyond = -samples[i].log_size;
        }
    }
    /* However rare kills have been, the latest one is not to be repeated. */
    bool follows_kill =
        size.jobs && g_array_index(history->jobs, PastJob, history->jobs->len - 1).is_killed;
    double least = follows_kill ? samples[0].bytes : 0;
    MemoryDistribution all = memory_distribution(samples, size.jobs, 0);
    if (whole < LEAST_JOBS && !(all.top > request) && !size.killed) {
        size.is_by_overruns = ceiling > request;
        size.bytes = size.is_by_overruns ? ceiling : NAN;
        return size;
    }
    size.uses_input = all.power > 0;
    size.typical = memory_distribution_above(&all, 0.5);
    double high = memory_distribution_above(&all, 0.1);
    double reach = 0.03 + 0.3 * log(high / size.typical) + 0.15 * fmax(0, log(request / high));
    double novelty = 1 * pow((double)burst, 0.25);
    double seen = memory_distribution_above(&all, risk) * 1.02;
    double bytes = memory_distribution_bound(&all, risk, novelty, reach) * 1.02;
    if (isfinite(beyond) && beyond > 0)
        bytes *= exp(beyond * fmax(0, 1 - all.power));
    bytes += 0.02 * fmax(0, request - bytes) + 64 * 0x1p20;
    /* With no request there is no ceiling, and the margin stays. */
    size.bytes = fmax(least, isnan(ceiling) ? bytes : fmin(bytes, fmax(ceiling, seen)));
    return size;
}
