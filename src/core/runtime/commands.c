#include "core/runtime/commands.h"

#include <math.h>

#include "core/runtime/scaling.h"

/* The standard deviation of log time to expect before runs show it. */
static const double doubt_at[MATCH_LEVELS] = {0.1, 0.25, 0.4, 1.0};

static bool has_whole_run(const Timings *timings)
{
    for (size_t i = 0; i < timings->count; i++)
        if (!timings->at[i].is_cut)
            return true;
    return false;
}

static MatchLevel choose_level(const Timings *like)
{
    MatchLevel level = MATCH_EXACT;
    while (level < MATCH_LEVELS && !has_whole_run(&like[level]))
        level++;
    return level;
}

/* A run that was cut short counts only where it shows that the newest whole one was too short. */
static size_t pick_runs(const Timings *timings, const Timing **runs)
{
    size_t count = 0, newest = 0;
    while (timings->at[newest].is_cut)
        newest++;
    for (size_t i = timings->count; i-- > 0;)
        if (!timings->at[i].is_cut || timings->at[i].seconds > timings->at[newest].seconds)
            runs[count++] = &timings->at[i];
    return count;
}

void commands_gather(CommandEvidence *gathered, const Signature *signature, const Timings *like,
                     double now)
{
    gathered->ask = job_request_of_kind(signature, now);
    gathered->evidence = (Evidence){.ended = gathered->finished_jobs};
    gathered->match_level = choose_level(like);
    if (gathered->match_level == MATCH_LEVELS)
        return;
    size_t count = pick_runs(&like[gathered->match_level], gathered->sources);
    float stretches[TIMINGS_AT_LEVEL] = {0};
    /* Only within one shape do the sizes line up. */
    double unfitted = gathered->match_level <= MATCH_SHAPE
                          ? scaling_fit(signature, gathered->sources, count, stretches)
                          : 0;
    for (size_t i = 0; i < count; i++) {
        const Timing *run = gathered->sources[i];
        gathered->finished_jobs[i] =
            (FinishedJob){job_request_of_kind(&run->signature, run->ended - run->seconds),
                          run->ended, run->seconds, stretches[i], run->is_cut};
    }
    gathered->evidence.count = count;
    gathered->evidence.doubt = fmin(hypot(doubt_at[gathered->match_level], unfitted), 2);
}
