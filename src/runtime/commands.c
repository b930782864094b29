#include "runtime/commands.h"

#include <math.h>

#include "runtime/scaling.h"

/* The standard deviation of log time to expect before runs show it. */
static const double doubt_at[LIKE_LEVELS] = {0.1, 0.25, 0.4, 1.0};

static bool has_whole_run(const Timings *timings)
{
    for (size_t i = 0; i < timings->count; i++)
        if (!timings->at[i].is_cut)
            return true;
    return false;
}

static Likeness choose_level(const Timings *like)
{
    Likeness level = LIKE_EXACT;
    while (level < LIKE_LEVELS && !has_whole_run(&like[level]))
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

void commands_gather(CommandEvidence *gathered, const Kind *kind, const Timings *like, double now)
{
    gathered->ask = ask_of_kind(kind, now);
    gathered->evidence = (Evidence){.ended = gathered->precedents};
    gathered->likeness = choose_level(like);
    if (gathered->likeness == LIKE_LEVELS)
        return;
    size_t count = pick_runs(&like[gathered->likeness], gathered->sources);
    float stretches[TIMINGS_AT_LEVEL] = {0};
    /* Only within one shape do the sizes line up. */
    double unfitted = gathered->likeness <= LIKE_SHAPE
                          ? scaling_fit(kind, gathered->sources, count, stretches)
                          : 0;
    for (size_t i = 0; i < count; i++) {
        const Timing *run = gathered->sources[i];
        gathered->precedents[i] = (Precedent){ask_of_kind(&run->kind, run->ended - run->seconds),
                                              run->ended, run->seconds, stretches[i], run->is_cut};
    }
    gathered->evidence.count = count;
    gathered->evidence.doubt = fmin(hypot(doubt_at[gathered->likeness], unfitted), 2);
}
