#include "core/runtime/commands.h"

#include <math.h>

#include "core/runtime/scaling.h"

/* The standard deviation of log time to expect before runs show it. A judgement: the same command
 * repeats within about 10%, and other uses of one program differ by a factor of about e. */
static const double deviation_at[MATCH_LEVELS] = {0.1, 0.25, 0.4, 1.0};
/* Well past the widest kernel's, so more would change little. */
#define MOST_DEVIATION 2

/* A run that was cut short counts only where it shows that the newest whole one was too short. With
 * no whole run, none counts. */
static size_t pick_runs(const Timings *timings, const Timing **runs)
{
    size_t count = 0, newest = 0;
    while (newest < timings->count && timings->at[newest].is_cut)
        newest++;
    for (size_t i = newest < timings->count ? timings->count : 0; i-- > 0;)
        if (!timings->at[i].is_cut || timings->at[i].seconds > timings->at[newest].seconds)
            runs[count++] = &timings->at[i];
    return count;
}

Duration commands_predict(const Learner *learner, const Signature *signature, double now,
                          CommandEvidence *evidence)
{
    MatchLevel level = MATCH_EXACT;
    size_t count = 0;
    while (level < MATCH_LEVELS && !(count = pick_runs(&evidence->like[level], evidence->runs)))
        level++;
    evidence->match_level = level;
    if (!count)
        return (Duration){.is_known = false};
    memset(evidence->log_scales, 0, sizeof evidence->log_scales);
    /* Only within one shape do the sizes line up. */
    double unfitted = level <= MATCH_SHAPE
                          ? scaling_fit(signature, evidence->runs, count, evidence->log_scales)
                          : 0;
    FinishedJob jobs[TIMINGS_AT_LEVEL];
    for (size_t i = 0; i < count; i++) {
        const Timing *run = evidence->runs[i];
        jobs[i] = (FinishedJob){job_request_of_command(&run->signature, run->ended - run->seconds),
                                run->ended, run->seconds, evidence->log_scales[i], run->is_cut};
    }
    JobRequest request = job_request_of_command(signature, now);
    double deviation = fmin(hypot(deviation_at[level], unfitted), MOST_DEVIATION);
    return learner_predict(learner, &request, &(Evidence){jobs, count, deviation, false},
                           &evidence->candidates);
}
