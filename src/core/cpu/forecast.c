#include "core/cpu/forecast.h"

#include <math.h>

#include "core/cpu/fit.h"

#define SHORTEST_STEP 1.0
#define LONGEST_STEP 300.0
#define MEASURED_SECONDS 0.2
/* A running job that is further than this from a like job's past is not following it. */
#define MATCH_CORES 0.1
#define MATCH_SHARE 0.25

/* Like runs, each with its weight. */
typedef struct {
    const Run *runs[MOST_SIMILAR_RUNS];
    double weights[MOST_SIMILAR_RUNS];
    size_t count;
    bool has_complete;
} Guides;

typedef struct {
    FitPoint at[MOST_SIMILAR_RUNS + TRAIL_STEPS + 1];
    size_t count;
} Points;

double forecast_step(double job_seconds)
{
    return fmin(fmax(job_seconds / FORECAST_HORIZONS, SHORTEST_STEP), LONGEST_STEP);
}

bool forecast_is_measured(const Run *run)
{
    return run->profile.seconds >= MEASURED_SECONDS;
}

static double age_of(const ForecastInput *input)
{
    return input->own ? input->own->profile.seconds : 0;
}

static bool has_samples(const ForecastInput *input)
{
    return input->own && forecast_is_measured(input->own);
}

static bool can_guide(const ForecastInput *input, const Run *run, MatchLevel level)
{
    /* A program's name alone says little, except among jobs that were listed together. */
    if (level == MATCH_PROGRAM && run->batch != input->batch)
        return false;
    /* Another number may be a count of threads, of which the user knows more. */
    if (level == MATCH_SHAPE && run->batch != input->batch && input->is_stated &&
        !has_samples(input))
        return false;
    if (run->outcome != RUN_COMPLETE && !forecast_is_measured(run))
        return false;
    if (!has_samples(input))
        return run->profile.seconds > 0;
    double age = age_of(input), from = age - 2 * input->step;
    if (run->profile.seconds <= age)
        return false;
    double mine = profile_mean(&input->own->profile, from, age);
    return fabs(mine - profile_mean(&run->profile, from, age)) <= MATCH_CORES + MATCH_SHARE * mine;
}

static Guides guides_at(const ForecastInput *input, MatchLevel level)
{
    Guides guides = {0};
    const SimilarRuns *similar_runs = &input->similar_runs[level];
    double recency = 1;
    for (size_t i = 0; i < similar_runs->count; i++) {
        const Run *run = similar_runs->runs[i];
        if (!can_guide(input, run, level))
            continue;
        double weight = recency;
        for (size_t closer = 0; closer < level; closer++)
            weight *= run->signature.key[closer] == input->signature->key[closer] ? 3 : 1;
        guides.runs[guides.count] = run;
        guides.weights[guides.count++] = weight;
        guides.has_complete |= run->outcome == RUN_COMPLETE;
        recency *= 0.9;
    }
    return guides;
}

/* The closest level with a complete run, since an unfinished one may show only a prelude. */
static Guides choose_guides(const ForecastInput *input, MatchLevel *match_level)
{
    Guides unfinished = {0};
    for (MatchLevel level = 0; level < MATCH_LEVELS; level++) {
        if (level == MATCH_PROGRAM && unfinished.count)
            break;
        Guides guides = guides_at(input, level);
        if (guides.has_complete || (guides.count && !unfinished.count)) {
            *match_level = level;
            unfinished = guides;
        }
        if (guides.has_complete)
            break;
    }
    return unfinished;
}

/* What a like run demanded at the ages that the job will have at this horizon. */
static double demand_at(const ForecastInput *input, const Run *run, size_t horizon)
{
    const Profile *profile = &run->profile;
    double step = input->step, from = age_of(input) + (double)horizon * step;
    if (horizon > 0 && from >= profile->seconds && run->outcome == RUN_COMPLETE &&
        !input->ignores_ends)
        return 0;
    /* A job counts in full in its last step: another will take its place. */
    from = fmin(from, profile->seconds - step);
    double cores = profile_mean(profile, from, from + step);
    if (horizon == FORECAST_HORIZONS - 1)
        cores = fmax(cores, profile_mean(profile, from, profile->seconds));
    return cores;
}

static void add_point(Points *points, double cores, double weight)
{
    if (cores >= 0 && weight > 0)
        points->at[points->count++] = (FitPoint){cores, weight};
}

static void add_own_points(Points *points, const Trail *trail, double step)
{
    /* Part of a step varies more than a whole one, so it is blended with the step before. */
    double filled = fmin(1, trail->open_seconds / step);
    if (filled > 0) {
        double open = trail->open_core_seconds / trail->open_seconds;
        add_point(points, trail->count ? filled * open + (1 - filled) * trail->cores[0] : open, 1);
    }
    double weight = 1;
    for (size_t i = 0; i < trail->count; i++) {
        add_point(points, trail->cores[i], weight);
        weight *= 0.8;
    }
}

static Mixture forecast_horizon(const ForecastInput *input, const Guides *guides, size_t horizon)
{
    Points points = {0};
    bool guides_suffice = guides->has_complete;
    for (size_t i = 0; i < guides->count; i++) {
        const Run *run = guides->runs[i];
        add_point(&points, demand_at(input, run, horizon), guides->weights[i]);
        /* Wide bins have averaged away what happens within a step. */
        guides_suffice &= run->profile.bin_seconds <= input->step;
    }
    if (has_samples(input) && !guides_suffice)
        add_own_points(&points, input->trail, input->step);
    return points.count ? fit_mixture(points.at, points.count) : mixture_constant(input->request);
}

static bool waits_for_disk(const ForecastInput *input, const Guides *guides)
{
    if (has_samples(input) && run_waits_for_disk(input->own))
        return true;
    size_t waiting = 0;
    for (size_t i = 0; i < guides->count; i++)
        waiting += run_waits_for_disk(guides->runs[i]);
    return 2 * waiting > guides->count;
}

Forecast forecast_make(const ForecastInput *input)
{
    Forecast forecast = {0};
    Guides guides = choose_guides(input, &forecast.match_level);
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++)
        forecast.cores[horizon] = forecast_horizon(input, &guides, horizon);
    forecast.like_jobs = guides.count;
    forecast.waits_for_disk = waits_for_disk(input, &guides);
    if (guides.count)
        forecast.basis = BASIS_LIKE_JOBS;
    else
        forecast.basis = has_samples(input) ? BASIS_OWN_SAMPLES : BASIS_REQUEST;
    return forecast;
}
