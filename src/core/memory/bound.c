#include "core/memory/bound.h"

#include <math.h>

/* The margin over the highest peak seen, as Robusta KRR has it. */
#define SAFETY 1.15
/* Memory grows with at most this power of an argument, as for a grid in three dimensions. */
#define STEEPEST_GROWTH 3.0
/* Seconds that a job must have run before its memory counts as level. It is a judgement. */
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
static double growth_power(const SimilarRuns *similar)
{
    const Run *top = NULL;
    for (size_t i = 0; i < similar->count; i++)
        if (similar->runs[i]->outcome == RUN_COMPLETE &&
            (!top || similar->runs[i]->peak_memory > top->peak_memory))
            top = similar->runs[i];
    double power = 1;
    for (size_t i = 0; top && i < similar->count; i++) {
        const Run *run = similar->runs[i];
        double ratio = outgrowth(&top->signature, &run->signature);
        if (run->outcome == RUN_COMPLETE && ratio >= 1.5 && run->peak_memory > 0)
            power = fmax(power, log(top->peak_memory / run->peak_memory) / log(ratio));
    }
    return fmin(power, STEEPEST_GROWTH);
}

/* The most that runs with no bigger arguments are known to have needed. */
static double needed_at_least(const Signature *signature, const SimilarRuns *similar)
{
    double least = 0;
    for (size_t i = 0; i < similar->count; i++) {
        const Run *run = similar->runs[i];
        double wanted = run->peak_memory * (run->outcome == RUN_KILLED ? 2 : 1);
        least = fmax(least, wanted / pow(outgrowth(&run->signature, signature), STEEPEST_GROWTH));
    }
    return least;
}

/* Whether a running job has far outlasted its like without outgrowing them, which shows that its
 * bigger arguments stand for time and not for memory. */
static bool has_levelled_off(const Run *run, const SimilarRuns *similar)
{
    double longest = 0, peak = 0;
    for (size_t i = 0; i < similar->count; i++) {
        if (similar->runs[i]->outcome == RUN_COMPLETE) {
            longest = fmax(longest, similar->runs[i]->profile.seconds);
            peak = fmax(peak, similar->runs[i]->peak_memory);
        }
    }
    return run->profile.seconds >= fmax(LEVEL_SECONDS, 2 * longest) &&
           run->peak_memory <= 1.5 * peak + LEVEL_SLACK;
}

/* The lowest of the peaks that runs are known to stay within, scaled up to the job's arguments. */
static double needed_at_most(const Signature *signature, const SimilarRuns *similar)
{
    double power = growth_power(similar), most = INFINITY;
    for (size_t i = 0; i < similar->count; i++)
        if (similar->runs[i]->outcome == RUN_COMPLETE ||
            (similar->runs[i]->outcome != RUN_KILLED &&
             has_levelled_off(similar->runs[i], similar)))
            most = fmin(most, similar->runs[i]->peak_memory *
                                  pow(outgrowth(signature, &similar->runs[i]->signature), power));
    return most;
}

static double learned_bound(const Signature *signature, const SimilarRuns *similar, const Run *own,
                            double stated)
{
    for (MatchLevel level = 0; level <= MATCH_SHAPE; level++) {
        if (!similar_runs_count(&similar[level], RUN_COMPLETE))
            continue;
        double least = SAFETY * needed_at_least(signature, &similar[level]);
        if (stated >= 0)
            return fmax(stated, least);
        /* Runs of the same shape may bracket arguments that the closer ones do not. */
        double most = fmin(needed_at_most(signature, &similar[level]),
                           needed_at_most(signature, &similar[MATCH_SHAPE]));
        if (own && has_levelled_off(own, &similar[level]))
            most = fmin(most, own->peak_memory);
        return fmax(least, SAFETY * most);
    }
    if (stated >= 0)
        return fmax(stated, SAFETY * needed_at_least(signature, &similar[MATCH_SHAPE]));
    /* Unfinished runs and other uses of the program can only raise the guess. */
    const SimilarRuns *nearest = &similar[similar[MATCH_SHAPE].count ? MATCH_SHAPE : MATCH_PROGRAM];
    double peak = 0;
    for (size_t i = 0; i < nearest->count; i++) {
        const Run *run = nearest->runs[i];
        if (run->peak_memory > MEMORY_UNKNOWN / 8)
            peak = fmax(peak, run->peak_memory * outgrowth(signature, &run->signature));
    }
    return fmax(MEMORY_UNKNOWN, fmax(1.5 * peak, needed_at_least(signature, nearest)));
}

double memory_bound(const Signature *signature, const SimilarRuns *similar, const Run *own,
                    double stated)
{
    double bound = learned_bound(signature, similar, own, stated);
    /* A job that has outgrown its bound is probably still growing. */
    return own && own->peak_memory > bound ? 1.5 * own->peak_memory : bound;
}
