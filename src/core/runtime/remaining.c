#include "core/runtime/remaining.h"

#include <math.h>

#include "core/runtime/commands.h"
#include "core/runtime/curve_match.h"

/* These constants are judgements, which the programs of bench/eta check. */

/* A run's weight is multiplied by (best memory error / its error) ^ SHARPNESS. MEMORY_NOISE is
 * added to both errors, and UNLIKE_MEMORY to the factor, so that no run is ruled out. */
#define SHARPNESS 4
#define MEMORY_NOISE 0.02
#define UNLIKE_MEMORY 0.002
/* The weights from before are raised to this power, since a curve says more than recency. */
#define PRIOR_POWER 0.5F
/* The largest share of the probability that `similar` gets. */
#define SIMILAR_SHARE 0.7
/* Times within this factor count as the same answer. */
#define NEAR 1.06
/* The deviation of log time of an estimate from a file offset: at first, and at the least. The
 * misses of up to OFFSET_RUNS like runs move it, and the first value counts as a quarter of a run.
 */
#define OFFSET_DEVIATION 0.4
#define LEAST_OFFSET_DEVIATION 0.05
#define OFFSET_RUNS 10
/* The 95% point of a normal distribution over its 85% point. */
#define Z_95_OVER_85 1.587
/* A run tells the demand to come only if its demand so far was within this share of the process's.
 */
#define LIKE_DEMAND 0.2

static Duration predict_whole(CommandEvidence *evidence, const Learner *learner,
                              const Signature *signature, WatchedRuns runs, double now)
{
    for (MatchLevel level = 0; level < MATCH_LEVELS; level++) {
        evidence->like[level].count = 0;
        for (const Watched *run = runs.at; run < runs.at + runs.count; run++)
            if (run->run.signature.key[level] == signature->key[level])
                timings_add(&evidence->like[level], &(Timing){run->run.signature, run->run.ended,
                                                              run->run.cpu_time, false});
    }
    return commands_predict(learner, signature, now, evidence);
}

/* The run that one of the duration's first times comes from. */
static const Watched *source_of(const CommandEvidence *evidence, size_t time, WatchedRuns runs)
{
    const Timing *timing = evidence->runs[evidence->candidates.places[time]];
    const Watched *run = runs.at;
    while (run->run.ended != timing->ended || run->run.cpu_time != timing->seconds)
        run++;
    return run;
}

/* Weights the runs by how well their memory curves match. Returns whether that moved the median. */
static bool weigh_by_memory(Duration *duration, const CommandEvidence *evidence,
                            const Watched *process, WatchedRuns runs)
{
    double used = process->run.cpu_time, before = used + duration_left(duration, used, 0.5);
    double errors[CANDIDATE_FINISHED_JOBS], best = INFINITY;
    for (size_t i = 0; i < evidence->candidates.jobs; i++) {
        /* A run that was scaled by its inputs has had its pace set already. */
        bool is_scaled = evidence->log_scales[evidence->candidates.places[i]] != 0;
        CurveMatch match =
            curve_match(&process->memory, &source_of(evidence, i, runs)->memory, !is_scaled);
        duration->times[i] *= (float)match.slowness;
        errors[i] = match.error;
        best = fmin(best, errors[i]);
    }
    float factors[DURATION_TIMES] = {0};
    for (size_t i = 0; i < evidence->candidates.jobs; i++)
        factors[i] =
            (float)(UNLIKE_MEMORY +
                    pow(fmin(1, (best + MEMORY_NOISE) / (errors[i] + MEMORY_NOISE)), SHARPNESS));
    duration_reweigh(duration, factors, PRIOR_POWER);
    return fabs(log((used + duration_left(duration, used, 0.5)) / before)) > log(NEAR);
}

/* `similar` is precise where runs repeat, but just as confident where their inputs differ. So it
 * counts only as far as the distribution, which allows for inputs, finds its answer likely. */
static void sharpen(Duration *duration, SimilarEstimate similar, double used)
{
    double surviving = duration_survival(duration, used);
    if (!(similar.confidence > 0 && surviving > 0))
        return;
    double near = duration_survival(duration, fmax(used, similar.cpu_time / NEAR)) -
                  duration_survival(duration, similar.cpu_time * NEAR);
    double share = SIMILAR_SHARE * similar.confidence * pow(fmin(1, 2 * near / surviving), 2);
    duration_blend(duration, similar.cpu_time, similar.deviation / similar.cpu_time,
                   share * surviving / (share * surviving + 1 - share));
}

/* The age at which a run had used this share of its CPU time. */
static double age_at(const Profile *profile, double share)
{
    double left = share * profile->seconds * profile_mean(profile, 0, profile->seconds), age = 0;
    for (size_t i = 0; i < PROFILE_BINS && left > 0; i++) {
        age += profile->bin_seconds * fmin(1, left / profile->core_seconds[i]);
        left -= profile->core_seconds[i];
    }
    return fmin(age, profile->seconds);
}

/* The cores that like runs used after this share of their work. That can differ from the present
 * demand, as when a parallel phase is followed by a serial one. */
static double demand_ahead(const CommandEvidence *evidence, const Run *own, WatchedRuns runs,
                           double progress)
{
    double sum = 0, count = 0, own_cores = run_cores(own);
    for (size_t i = 0; i < evidence->candidates.jobs; i++) {
        const Profile *profile = &source_of(evidence, i, runs)->run.profile;
        double age = age_at(profile, progress),
               after = profile_mean(profile, age, profile->seconds);
        double ratio = own_cores / profile_mean(profile, 0, age);
        if (after > 0 && fabs(ratio - 1) <= LIKE_DEMAND) {
            sum += after * ratio;
            count++;
        }
    }
    return count > 0 ? sum / count : NAN;
}

double remaining_offset_deviation(const Watched *process, WatchedRuns runs)
{
    double squares = OFFSET_DEVIATION * OFFSET_DEVIATION / 4, weight = 0.25;
    for (const Watched *run = runs.at; run < runs.at + runs.count && weight < OFFSET_RUNS; run++) {
        if (isfinite(run->offset_miss) &&
            run->run.signature.key[MATCH_PROGRAM] == process->run.signature.key[MATCH_PROGRAM]) {
            squares += run->offset_miss * run->offset_miss;
            weight++;
        }
    }
    return fmin(fmax(sqrt(squares / weight), LEAST_OFFSET_DEVIATION), 3);
}

Remaining remaining_predict(const Learner *learner, const RunningProcess *process, WatchedRuns runs,
                            SimilarEstimate similar, double by_offset, double tail, double now)
{
    const Run *own = &process->so_far.run;
    double used = own->cpu_time;
    CommandEvidence evidence;
    Duration duration = predict_whole(&evidence, learner, &own->signature, runs, now);
    Remaining remaining = {spread_unknown(),
                           NAN,
                           1,
                           duration.like_jobs,
                           evidence.match_level,
                           .by_offset = !isnan(by_offset)};
    if (duration.is_known) {
        remaining.by_memory = weigh_by_memory(&duration, &evidence, &process->so_far, runs);
        remaining.has_outlived = duration_survival(&duration, used) < 0.05;
        sharpen(&duration, similar, used);
        remaining.cpu_time =
            (Spread){duration_left(&duration, used, tail), duration_left(&duration, used, 0.5),
                     duration_left(&duration, used, 1 - tail)};
        double body =
            log(duration_left(&duration, used, 0.85) / duration_left(&duration, used, 0.15));
        remaining.body =
            fmin(1, Z_95_OVER_85 * body / log(remaining.cpu_time.high / remaining.cpu_time.low));
    }
    remaining.cpu_time = spread_combined(
        remaining.cpu_time,
        spread_around(by_offset, remaining_offset_deviation(&process->so_far, runs)));
    if (duration.is_known)
        remaining.cores =
            demand_ahead(&evidence, own, runs, used / (used + remaining.cpu_time.middle));
    return remaining;
}

double remaining_survival(const Learner *learner, const RunningProcess *process, WatchedRuns runs,
                          SimilarEstimate similar, double cpu_time, double now)
{
    const Run *own = &process->so_far.run;
    CommandEvidence evidence;
    Duration duration = predict_whole(&evidence, learner, &own->signature, runs, now);
    if (!duration.is_known)
        return NAN;
    weigh_by_memory(&duration, &evidence, &process->so_far, runs);
    sharpen(&duration, similar, own->cpu_time);
    return duration_survival(&duration, cpu_time) / duration_survival(&duration, own->cpu_time);
}

void remaining_learn(Learner *learner, const Watched *ended, WatchedRuns runs)
{
    CommandEvidence evidence;
    Duration duration =
        predict_whole(&evidence, learner, &ended->run.signature, runs, ended->started);
    learner_learn(learner, &evidence.candidates, &duration, ended->run.cpu_time);
}
