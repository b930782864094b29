#include "core/memory/need.h"

#include <math.h>

#include "core/memory/distribution.h"

/* Arguments that leave peaks scattered by more than this factor do not explain them. A judgement:
 * an argument may be a serial number, and the later jobs of a batch unlike the first. */
#define MOST_SCATTER 2.0
/* A job has outlived a run once it is this many times as old, and so many seconds more. They are a
 * judgement: like runs differ by that much, and the shortest mostly time the start of a process. */
#define OUTLIVED_FACTOR 2.0
#define OUTLIVED_SECONDS 0.1
/* Samples add up a job's processes, where a brief run shows only its largest. */
#define SAMPLING_SLACK (8 * 0x1p20)
/* A job that has outgrown what was known of it may grow by this factor before its next sample. */
#define FURTHER_GROWTH 1.5
/* After so many seconds without growing, a job is no longer wholly unknown, and its share fades to
 * so many bytes. They are a judgement: few programs idle for a minute before they load their data,
 * and jobs that never end must not hold the machine for ever. */
#define LEVEL_SECONDS 60.0
#define LEVEL_BYTES (512 * 0x1p20)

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

/* A run that was killed wanted more than it got. */
static double wanted_by(const Run *run)
{
    return run->peak_memory * (run->outcome == RUN_KILLED ? MEMORY_AFTER_KILL : 1);
}

/* A run that ended early says nothing of a job that has outlived it. */
static bool shows_whole_need(const Run *run, const Run *own)
{
    return run->outcome == RUN_COMPLETE &&
           own->profile.seconds <= OUTLIVED_FACTOR * run->profile.seconds + OUTLIVED_SECONDS;
}

/* The runs of one level that say something of the job. whole counts those that show all of it. */
static SimilarRuns relevant_runs(const MemoryEvidence *evidence, MatchLevel level, size_t *whole)
{
    const SimilarRuns *similar = &evidence->similar[level];
    SimilarRuns relevant = {.count = 0};
    *whole = 0;
    for (size_t i = 0; i < similar->count; i++) {
        const Run *run = similar->runs[i];
        /* A program's name alone says little, except among jobs that were listed together. */
        if (level == MATCH_PROGRAM && run->batch != evidence->run->batch)
            continue;
        *whole += shows_whole_need(run, evidence->run);
        relevant.runs[relevant.count++] = run;
    }
    return relevant;
}

/* The peaks of like runs, scaled to the job's arguments, given the peak that it has had so far. */
static MemoryNeed distribution_of(const Run *own, const SimilarRuns *runs)
{
    MemorySample samples[MOST_SIMILAR_RUNS] = {0};
    for (size_t i = 0; i < runs->count; i++) {
        const Run *run = runs->runs[i];
        double size = outgrowth(&run->signature, &own->signature) /
                      outgrowth(&own->signature, &run->signature);
        samples[i] = (MemorySample){wanted_by(run), log(size), 1, run->outcome == RUN_COMPLETE,
                                    !shows_whole_need(run, own)};
    }
    if (memory_scatter(samples, runs->count) > MOST_SCATTER)
        for (size_t i = 0; i < runs->count; i++)
            samples[i].log_size = NAN;
    MemoryDistribution all = memory_distribution(samples, runs->count, own->peak_memory);
    return (MemoryNeed){.mean = all.mean, .variance = all.variance, .top = all.top};
}

/* The most that runs with no bigger arguments are known to have needed. */
static double needed_at_least(const Signature *signature, const SimilarRuns *runs)
{
    double least = 0;
    for (size_t i = 0; i < runs->count; i++)
        least = fmax(least,
                     wanted_by(runs->runs[i]) / pow(outgrowth(&runs->runs[i]->signature, signature),
                                                    MEMORY_STEEPEST_GROWTH));
    return least;
}

/* The lowest of the peaks that runs have stayed within, in proportion to the job's arguments.
 * Memory that has not grown with them yet may only be hidden behind the program's own size. */
static double needed_in_proportion(const Run *own, const SimilarRuns *runs)
{
    double most = INFINITY;
    for (size_t i = 0; i < runs->count; i++)
        if (shows_whole_need(runs->runs[i], own))
            most = fmin(most, runs->runs[i]->peak_memory *
                                  outgrowth(&own->signature, &runs->runs[i]->signature));
    return most;
}

static double fading_share(const MemoryEvidence *evidence)
{
    double share = evidence->share;
    return fmax(fmin(share, LEVEL_BYTES), share * fmin(1, LEVEL_SECONDS / evidence->level_seconds));
}

/* seen is what the job and its like have shown so far, which is too little to go by. */
static MemoryNeed unknown_need(const MemoryEvidence *evidence, double seen)
{
    double share = fading_share(evidence), likely = fmax(seen, share / 2);
    return (MemoryNeed){likely, 0, likely, fmax(share, FURTHER_GROWTH * seen), false};
}

static MemoryNeed learned_need(const MemoryEvidence *evidence)
{
    const Run *own = evidence->run;
    const Signature *signature = &own->signature;
    size_t whole;
    SimilarRuns shape = relevant_runs(evidence, MATCH_SHAPE, &whole);
    for (MatchLevel level = 0; level < MATCH_LEVELS; level++) {
        SimilarRuns runs = relevant_runs(evidence, level, &whole);
        if (!whole)
            continue;
        MemoryNeed need = distribution_of(own, &runs);
        /* Runs of the same shape may bracket arguments that the closer ones do not. */
        double scaled = fmin(needed_in_proportion(own, &runs), needed_in_proportion(own, &shape));
        double least = needed_at_least(signature, &runs);
        need.bound =
            fmax(MEMORY_SAFETY * least, fmin(MEMORY_SAFETY * scaled, fading_share(evidence)));
        if (own->peak_memory > need.bound + SAMPLING_SLACK && own->peak_memory >= need.top)
            return unknown_need(evidence, own->peak_memory);
        need.bound = fmax(need.bound, MEMORY_SAFETY * need.top);
        need.is_known = true;
        return need;
    }
    return unknown_need(evidence, fmax(own->peak_memory, needed_at_least(signature, &shape)));
}

MemoryNeed memory_need(const MemoryEvidence *evidence)
{
    if (!(evidence->stated >= 0))
        return learned_need(evidence);
    const Run *own = evidence->run;
    double seen = needed_at_least(&own->signature, &evidence->similar[MATCH_SHAPE]);
    double likely = fmax(evidence->stated, fmax(seen, own->peak_memory));
    double bound = fmax(evidence->stated, MEMORY_SAFETY * seen);
    return (MemoryNeed){likely, 0, likely,
                        own->peak_memory > bound ? FURTHER_GROWTH * own->peak_memory : bound, true};
}
