#include "core/memory/bound.h"

#include <math.h>

#define SAFETY 1.15
#define STEEPEST_GROWTH 3.0
#define LEVEL_SECONDS 1.0
/* Samples add up a job's processes, where a brief run shows only its largest. */
#define LEVEL_SLACK (8 * 0x1p20)

/* By what factor the largest of a's arguments exceeds the same argument of b; at least 1. */
static double outgrowth(const Signature *a, const Signature *b)
{
    double ratio = 1;
    if (a->key[MATCH_SHAPE] == b->key[MATCH_SHAPE])
        for (size_t i = 0; i < SIGNATURE_SIZES; i++)
            if (a->sizes[i] > b->sizes[i])
                ratio = fmax(ratio, a->sizes[i] / (b->sizes[i] > 0 ? b->sizes[i] : 1));
    return ratio;
}

/* The power of its arguments with which memory grew up to the largest run. It is at least 1:
 * memory that has not grown yet may only be hidden behind the program's own size. */
static double growth_power(const SimilarRuns *similar_runs)
{
    const Run *top = NULL;
    for (size_t i = 0; i < similar_runs->count; i++)
        if (similar_runs->runs[i]->outcome == RUN_COMPLETE &&
            (!top || similar_runs->runs[i]->peak_memory > top->peak_memory))
            top = similar_runs->runs[i];
    double power = 1;
    for (size_t i = 0; top && i < similar_runs->count; i++) {
        const Run *run = similar_runs->runs[i];
        double ratio = outgrowth(&top->signature, &run->signature);
        if (run->outcome == RUN_COMPLETE && ratio >= 1.5 && run->peak_memory > 0)
            power = fmax(power, log(top->peak_memory / run->peak_memory) / log(ratio));
    }
    return fmin(power, STEEPEST_GROWTH);
}

/* The most that runs with no bigger arguments are known to have needed. */
static double needed_at_least(const Signature *signature, const SimilarRuns *similar_runs)
{
    double least = 0;
    for (size_t i = 0; i < similar_runs->count; i++) {
        const Run *run = similar_runs->runs[i];
        double wanted = run->peak_memory * (run->outcome == RUN_KILLED ? 2 : 1);
        least = fmax(least, wanted / pow(outgrowth(&run->signature, signature), STEEPEST_GROWTH));
    }
    return least;
}

/* Whether a running job has far outlasted its like without outgrowing them, which shows that its
 * bigger arguments stand for time and not for memory. */
static bool has_levelled_off(const Run *run, const SimilarRuns *similar_runs)
{
    double longest = 0, peak = 0;
    for (size_t i = 0; i < similar_runs->count; i++) {
        if (similar_runs->runs[i]->outcome == RUN_COMPLETE) {
            longest = fmax(longest, similar_runs->runs[i]->profile.seconds);
            peak = fmax(peak, similar_runs->runs[i]->peak_memory);
        }
    }
    return run->profile.seconds >= fmax(LEVEL_SECONDS, 2 * longest) &&
           run->peak_memory <= 1.5 * peak + LEVEL_SLACK;
}

/* The lowest of the peaks that runs are known to stay within, scaled up to the job's arguments. */
static double needed_at_most(const Signature *signature, const SimilarRuns *similar_runs)
{
    double power = growth_power(similar_runs), most = INFINITY;
    for (size_t i = 0; i < similar_runs->count; i++)
        if (similar_runs->runs[i]->outcome == RUN_COMPLETE ||
            (similar_runs->runs[i]->outcome != RUN_KILLED &&
             has_levelled_off(similar_runs->runs[i], similar_runs)))
            most =
                fmin(most, similar_runs->runs[i]->peak_memory *
                               pow(outgrowth(signature, &similar_runs->runs[i]->signature), power));
    return most;
}

static double learned_bound(const Signature *signature, const SimilarRuns *similar_runs,
                            const Run *own, double stated)
{
    for (MatchLevel level = 0; level <= MATCH_SHAPE; level++) {
        if (!similar_runs_count(&similar_runs[level], RUN_COMPLETE))
            continue;
        double least = SAFETY * needed_at_least(signature, &similar_runs[level]);
        if (stated >= 0)
            return fmax(stated, least);
        /* Runs of the same shape may bracket arguments that the closer ones do not. */
        double most = fmin(needed_at_most(signature, &similar_runs[level]),
                           needed_at_most(signature, &similar_runs[MATCH_SHAPE]));
        if (own && has_levelled_off(own, &similar_runs[level]))
            most = fmin(most, own->peak_memory);
        return fmax(least, SAFETY * most);
    }
    if (stated >= 0)
        return fmax(stated, SAFETY * needed_at_least(signature, &similar_runs[MATCH_SHAPE]));
    /* Unfinished runs and other uses of the program can only raise the guess. */
    const SimilarRuns *nearest =
        &similar_runs[similar_runs[MATCH_SHAPE].count ? MATCH_SHAPE : MATCH_PROGRAM];
    double peak = 0;
    for (size_t i = 0; i < nearest->count; i++) {
        const Run *run = nearest->runs[i];
        if (run->peak_memory > MEMORY_UNKNOWN / 8)
            peak = fmax(peak, run->peak_memory * outgrowth(signature, &run->signature));
    }
    return fmax(MEMORY_UNKNOWN, fmax(1.5 * peak, needed_at_least(signature, nearest)));
}

double memory_bound(const Signature *signature, const SimilarRuns *similar_runs, const Run *own,
                    double stated)
{
    double bound = learned_bound(signature, similar_runs, own, stated);
    /* A job that has outgrown its bound is probably still growing. */
    return own && own->peak_memory > bound ? 1.5 * own->peak_memory : bound;
}
