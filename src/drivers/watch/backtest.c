#include "drivers/watch/backtest.h"

#include <math.h>

#include "core/published/tanno.h"

/* The latest runs that are predicted again, and the moments in each. A judgement: together they
 * take a few milliseconds. */
#define MOST_RUNS 16
#define MOMENTS 3
/* The share of ends that a range may miss. */
#define MISSED 0.1
/* A judgement: until runs show otherwise the distribution is trusted, as if so many had. */
#define PRIOR_RUNS 1.0
/* A judgement: an end counts as at most this surprising, which is one in 400, so that one odd run
 * does not widen all ranges. */
#define MOST_SURPRISE 6.0

static RunningProcess at_moment(const Watched *run, double cpu_time)
{
    RunningProcess process = {.so_far = *run};
    process.so_far.run.cpu_time = cpu_time;
    process.so_far.memory = (MemoryCurve){0};
    for (size_t i = 0; i < run->memory.count && run->memory.at[i].cpu_time <= cpu_time; i++)
        running_process_sample(&process, run->memory.at[i]);
    return process;
}

/* The negative log of the probability of an end this far out, on either side. Its mean is 1 if the
 * distribution is right, and less if that is too wide. NAN with no prediction. */
static double surprise_of(const Learner *learner, const Watched *run, WatchedRuns before)
{
    double sum = 0;
    for (int moment = 0; moment < MOMENTS; moment++) {
        RunningProcess process = at_moment(run, run->run.cpu_time * (moment + 0.5) / MOMENTS);
        SimilarEstimate similar = similar_predict(ETA_SIMILAR, &process, before, run->started);
        double longer =
            remaining_survival(learner, &process, before, similar, run->run.cpu_time, run->started);
        double surprise = -log(1 - fabs(1 - 2 * longer));
        sum += surprise > MOST_SURPRISE ? MOST_SURPRISE : surprise;
    }
    return sum / MOMENTS;
}

/* Surprises are taken to be exponential, as they are if the distribution is right. */
double backtest_tail(const Learner *learner, const Watched *process, WatchedRuns runs)
{
    double sum = PRIOR_RUNS, count = 0;
    for (size_t i = 0; i + 1 < runs.count && count < MOST_RUNS; i++) {
        const Watched *run = &runs.at[i];
        if (run->run.signature.key[MATCH_PROGRAM] != process->run.signature.key[MATCH_PROGRAM])
            continue;
        double surprise = surprise_of(learner, run, (WatchedRuns){run + 1, runs.count - i - 1});
        sum += isnan(surprise) ? 0 : surprise;
        count += !isnan(surprise);
    }
    return pow(MISSED, sum / (PRIOR_RUNS + count)) / 2;
}
