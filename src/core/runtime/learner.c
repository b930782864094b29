#include "core/runtime/learner.h"

#include <math.h>

/* The share of jobs that should end past each end of the range. */
#define TAIL 0.05
/* The step in log odds for one miss. A judgement: it is slow, because jobs come in bursts that
 * miss together and whose ends are heard of late. */
#define CALIBRATION_RATE 0.01
/* A judgement: each tail stays between 0.4% and 27%, so that it soon recovers from a long burst. */
#define LEAST_TAIL_ODDS (-5.5)
#define MOST_TAIL_ODDS (-1.0)

void learner_init(Learner *learner)
{
    learner->low_tail = learner->high_tail = log(TAIL / (1 - TAIL));
    scorer_init(&learner->scorer);
}

bool learner_is_sound(const Learner *learner)
{
    const Scorer *scorer = &learner->scorer;
    bool sound = scorer->examples >= 0 && scorer->examples < G_MAXINT64 / 2 &&
                 fabs(learner->low_tail) + fabs(learner->high_tail) <= -2 * LEAST_TAIL_ODDS;
    for (size_t i = 0; i < SCORER_WEIGHTS; i++)
        sound &= fabsf(scorer->training.all[i]) + fabsf(scorer->average.all[i]) < 1e3F &&
                 fabsf(scorer->gradient.all[i]) < 1e6F && scorer->squares.all[i] >= 0;
    return sound;
}

Duration learner_predict(const Learner *learner, const JobRequest *request,
                         const Evidence *evidence, Candidates *candidates)
{
    candidates_describe(candidates, request, evidence);
    Duration duration = {.like_jobs = candidates->jobs, .is_known = true};
    memcpy(duration.times, candidates->times, sizeof duration.times);
    scorer_weigh(&learner->scorer.average, candidates, duration.weights);
    return duration;
}

static double probability(double log_odds)
{
    return 1 / (1 + exp(-log_odds));
}

Range learner_range(const Learner *learner, const Duration *duration)
{
    double best = duration_best(duration);
    return (Range){best, fmin(best, duration_left(duration, 0, probability(learner->low_tail))),
                   fmax(best, duration_left(duration, 0, probability(-learner->high_tail)))};
}

static void move_tail(double *log_odds, bool missed)
{
    *log_odds += CALIBRATION_RATE * (TAIL - missed);
    *log_odds = CLAMP(*log_odds, LEAST_TAIL_ODDS, MOST_TAIL_ODDS);
}

void learner_learn(Learner *learner, const Candidates *candidates, const Duration *duration,
                   double seconds)
{
    if (!duration->is_known)
        return;
    double survival = duration_survival(duration, seconds);
    move_tail(&learner->low_tail, 1 - survival < probability(learner->low_tail));
    move_tail(&learner->high_tail, survival < probability(learner->high_tail));
    scorer_learn(&learner->scorer, candidates, seconds);
}
