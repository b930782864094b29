#include "core/cpu/empirical.h"

#include "core/cpu/fit.h"

/* The kernel's ticks of 10 ms make a shorter sample more than 5% wrong. */
#define MEASURED_SECONDS 0.2
/* A job that is further than these cores plus this share from a like run's past is not following
 * it. They are a judgement: about twice the noise of sampling. */
#define MATCH_CORES 0.1
#define MATCH_SHARE 0.25
/* The weight that a run and a step keep for each newer one. They are a judgement: programs and
 * inputs change, so about the latest ten runs and five steps count. */
#define RUN_DECAY 0.9
#define STEP_DECAY 0.8
/* A run that matches one level closer counts this many times. Another task's step counts this much
 * beside an own one. Both are judgements. */
#define CLOSER_WEIGHT 3
#define PEER_WEIGHT 0.5
/* A rise is looked for in this last part of a step, which is one sample. */
#define LATE_PART 0.25
/* A later peak is looked for in so many parts of a run. More would take noise for a phase. */
#define PEAK_PARTS 8

/* The like runs that a task goes by, each with its weight. */
typedef struct {
    const Run *runs[MOST_SIMILAR_RUNS];
    double weights[MOST_SIMILAR_RUNS];
    size_t count;
    bool has_complete;
} Guides;

typedef struct {
    FitPoint at[MOST_SIMILAR_RUNS + 2 * (SERIES_LATEST + 1) + 1];
    size_t count;
} Points;

bool empirical_is_measured(const Run *run)
{
    return run->profile.seconds >= MEASURED_SECONDS;
}

static double age_of(const UsageEvidence *evidence)
{
    return evidence->run ? evidence->run->profile.seconds : 0;
}

static bool can_guide(const UsageEvidence *evidence, const Run *run, MatchLevel level)
{
    const Run *own = evidence->run;
    bool is_measured = own && empirical_is_measured(own);
    bool is_stranger = own && run->batch != own->batch;
    /* A program's name alone says little, except among jobs that were listed together. */
    if (level == MATCH_PROGRAM && is_stranger)
        return false;
    /* Another number may be a count of threads, of which the user knows more. */
    if (level == MATCH_SHAPE && is_stranger && evidence->is_stated && !is_measured)
        return false;
    if (run->outcome != RUN_COMPLETE && !empirical_is_measured(run))
        return false;
    if (!is_measured)
        return run->profile.seconds > 0;
    double age = age_of(evidence), from = age - 2 * evidence->step;
    if (run->profile.seconds <= age)
        return false;
    double mine = profile_mean(&own->profile, from, age);
    return fabs(mine - profile_mean(&run->profile, from, age)) <= MATCH_CORES + MATCH_SHARE * mine;
}

static Guides guides_at(const UsageEvidence *evidence, MatchLevel level)
{
    Guides guides = {0};
    const SimilarRuns *similar = &evidence->similar[level];
    double recency = 1;
    for (size_t i = 0; i < similar->count; i++) {
        const Run *run = similar->runs[i];
        if (!can_guide(evidence, run, level))
            continue;
        double weight = recency;
        for (size_t closer = 0; closer < level; closer++)
            if (run->signature.key[closer] == evidence->run->signature.key[closer])
                weight *= CLOSER_WEIGHT;
        guides.runs[guides.count] = run;
        guides.weights[guides.count++] = weight;
        guides.has_complete |= run->outcome == RUN_COMPLETE;
        recency *= RUN_DECAY;
    }
    return guides;
}

/* The closest level with a complete run, since an unfinished one may show only a prelude. */
static Guides choose_guides(const UsageEvidence *evidence, MatchLevel *chosen)
{
    Guides best = {0};
    for (MatchLevel level = 0; evidence->similar && level < MATCH_LEVELS; level++) {
        if (best.has_complete || (level == MATCH_PROGRAM && best.count))
            break;
        Guides guides = guides_at(evidence, level);
        if (guides.has_complete || (guides.count && !best.count)) {
            *chosen = level;
            best = guides;
        }
    }
    return best;
}

/* What a like run demanded at the ages that the task will have at this horizon. */
static double demand_at(const UsageEvidence *evidence, const Run *run, size_t horizon)
{
    const Profile *profile = &run->profile;
    double step = evidence->step, from = age_of(evidence) + (double)horizon * step;
    if (horizon > 0 && from >= profile->seconds && run->outcome == RUN_COMPLETE &&
        !evidence->ignores_ends)
        return 0;
    /* A job counts in full in its last step, since another will take its place. */
    from = fmin(from, profile->seconds - step);
    double cores = profile_mean(profile, from, from + step);
    /* Likewise in the step in which it turns busy, or it would overlap with jobs that end then. */
    double late = profile_mean(profile, from + step * (1 - LATE_PART), from + step);
    cores = late > (1 + MATCH_SHARE) * cores + MATCH_CORES ? late : cores;
    if (horizon == FORECAST_HORIZONS - 1)
        cores = fmax(cores, profile_mean(profile, from, profile->seconds));
    return cores;
}

/* The busiest phase from the last horizon on. Runs are averaged first, which keeps the phases that
 * they share and drops their noise. */
static double later_peak(const UsageEvidence *evidence, const Guides *guides)
{
    double sums[PEAK_PARTS] = {0}, weight = 0, peak = 0;
    double from = age_of(evidence) + (FORECAST_HORIZONS - 1) * evidence->step;
    for (size_t i = 0; i < guides->count; i++) {
        const Profile *profile = &guides->runs[i]->profile;
        double length = (profile->seconds - from) / PEAK_PARTS;
        if (guides->runs[i]->outcome != RUN_COMPLETE)
            continue;
        weight += guides->weights[i];
        for (size_t part = 0; part < PEAK_PARTS && length > 0; part++) {
            double end = from + (double)(part + 1) * length;
            sums[part] +=
                guides->weights[i] * profile_mean(profile, end - fmax(length, evidence->step), end);
        }
    }
    for (size_t part = 0; part < PEAK_PARTS && weight > 0; part++)
        peak = fmax(peak, sums[part] / weight);
    return peak;
}

static void add_point(Points *points, double cores, double weight)
{
    if (cores >= 0 && weight > 0)
        points->at[points->count++] = (FitPoint){cores, weight};
}

static void add_steps(Points *points, const UsageWindow *window, double step, double weight)
{
    /* Part of a step varies more than a whole one, so it is blended with the step before. */
    if (window->open_seconds > 0) {
        double filled = window->age ? fmin(1, window->open_seconds / step) : 1;
        double open = window->open_core_seconds / window->open_seconds;
        add_point(points, filled * open + (1 - filled) * window->cpu.latest[0], weight);
    }
    for (size_t i = 0; i < MIN(window->age, SERIES_LATEST); i++) {
        add_point(points, window->cpu.latest[i], weight);
        weight *= STEP_DECAY;
    }
}

static bool is_sampled(const UsageWindow *own, const UsageEvidence *evidence)
{
    return evidence->run ? empirical_is_measured(evidence->run) : own->age > 0;
}

static Mixture forecast_horizon(const UsageWindow *own, const UsageEvidence *evidence,
                                const Guides *guides, size_t horizon)
{
    Points points;
    points.count = 0;
    bool guides_suffice = guides->has_complete;
    for (size_t i = 0; i < guides->count; i++) {
        const Run *run = guides->runs[i];
        /* A run that is still going says nothing of ages that it has not reached. */
        if (!guides->has_complete || run->outcome == RUN_COMPLETE ||
            run->profile.seconds >=
                age_of(evidence) + (double)(horizon ? horizon + 1 : 0) * evidence->step)
            add_point(&points, demand_at(evidence, run, horizon), guides->weights[i]);
        /* Wide bins have averaged away what happens within a step. */
        guides_suffice &= run->profile.bin_seconds <= evidence->step;
    }
    if (evidence->peers && !guides_suffice)
        add_steps(&points, evidence->peers, evidence->step, PEER_WEIGHT);
    if (is_sampled(own, evidence) && !guides_suffice)
        add_steps(&points, own, evidence->step, 1);
    if (!points.count)
        return mixture_constant(own->request);
    /* The user's word counts as one step at first, and then fades. */
    if (evidence->is_stated && !guides->count)
        add_point(&points, own->request, 1 / (double)(1 + own->age * own->age));
    return fit_mixture(points.at, points.count);
}

static bool waits_for_disk(const UsageEvidence *evidence, const Guides *guides)
{
    const Run *own = evidence->run;
    size_t waiting = 0;
    for (size_t i = 0; i < guides->count; i++)
        waiting += run_waits_for_disk(guides->runs[i]);
    return 2 * waiting > guides->count ||
           (own && empirical_is_measured(own) && run_waits_for_disk(own));
}

Forecast empirical_forecast(const UsageWindow *own, const UsageEvidence *evidence)
{
    Forecast forecast = {0};
    Guides guides = choose_guides(evidence, &forecast.match_level);
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++)
        forecast.cores[horizon] = horizon && !guides.count
                                      ? forecast.cores[0]
                                      : forecast_horizon(own, evidence, &guides, horizon);
    forecast.peak = later_peak(evidence, &guides);
    forecast.like_jobs = guides.count;
    forecast.is_whole_life = guides.has_complete;
    forecast.waits_for_disk = waits_for_disk(evidence, &guides);
    forecast.basis = guides.count                ? BASIS_LIKE_JOBS
                     : is_sampled(own, evidence) ? BASIS_OWN_SAMPLES
                                                 : BASIS_REQUEST;
    return forecast;
}
