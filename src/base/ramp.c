#include "base/ramp.h"

#include <math.h>

/* The limit is this many times the jobs' worth of throughput that a round gave: the first while
 * that is in doubt, and the second once a wide round has kept the third share of its speed. Below
 * the fourth share, a round has gained nothing. All were chosen on bench/programs. */
#define CAUTIOUS_GROWTH 1.5
#define GROWTH 2.0
#define FULL_SPEED 0.9
#define LOST_SPEED 0.75
/* After so many such rounds it stops trying for more, and after the second number it tries again.
 * They are a judgement: a round of a few jobs is noisy, and services change. */
#define DOUBTFUL_ROUNDS 3
#define RESTING_ROUNDS 24
/* The averages at one a core span about so many jobs. A judgement: inputs change. */
#define REMEMBERED_JOBS 16
/* Jobs that take turns at one file or server end at even intervals, and all but the first are held
 * up. The intervals then differ by less than the first share, and the shortest job takes less than
 * the second share of the mean. So many intervals make that sure. All were chosen on the SQLite
 * batch of bench/programs, where one job more than one a core is enough to make some time out. */
#define EVEN_GAPS 0.2
#define UNHINDERED_SHARE 0.87
#define SURE_GAPS 6
/* The ceiling is this share of the crowd that a failed job joined. Not all of a crowd uses a
 * service at one moment, so the service's own limit may be lower than the crowd. */
#define CEILING_SHARE 0.75
/* A ceiling is tested again after so many completed jobs, since each test may cost a failure. */
#define CEILING_JOBS 1000
/* Where jobs also fail at one a core, a crowd is the cause only after so many failures more than
 * so many times that rate explains. Both are judgements. */
#define ALARM_FAILURES 3
#define ALARM_RATE_FACTOR 3

static void learn_base(Ramp *ramp, RampSample sample)
{
    ramp->base_jobs = fmin(ramp->base_jobs + 1, fmax(REMEMBERED_JOBS, sample.slots));
    ramp->base_seconds += (sample.length - ramp->base_seconds) / ramp->base_jobs;
    /* The shortest fades, so that a mistake about taking turns does not last. */
    double faded = ramp->shortest * (1 + 1.0 / CEILING_JOBS);
    ramp->shortest = faded > 0 ? fmin(faded, sample.length) : sample.length;
    if (sample.is_first || sample.last_crowd != sample.slots)
        return;
    ramp->gaps = fmin(ramp->gaps + 1, REMEMBERED_JOBS);
    double share = 1 / ramp->gaps, deviation = sample.seconds - ramp->gap_mean;
    ramp->gap_mean += share * deviation;
    ramp->gap_variance = (1 - share) * (ramp->gap_variance + share * deviation * deviation);
}

static bool seems_to_take_turns(const Ramp *ramp, double slots)
{
    return slots > 1 && ramp->limit <= slots &&
           ramp->shortest < UNHINDERED_SHARE * ramp->base_seconds &&
           ramp->gap_mean * slots > ramp->base_seconds / 2 &&
           sqrt(ramp->gap_variance) < EVEN_GAPS * ramp->gap_mean;
}

/* By Little's law, the job-seconds for each completed job are the mean length of all jobs, also of
 * those that starve. But they come out too high while the crowd grows, so they count only as far as
 * the completed jobs or the oldest bear them out. */
static double round_length(const Ramp *ramp, double oldest)
{
    return fmin(ramp->round_job_seconds / ramp->round_jobs,
                fmax(ramp->round_lengths / ramp->round_jobs, oldest));
}

static void end_round(Ramp *ramp, RampSample sample)
{
    double crowd = ramp->round_job_seconds / ramp->round_seconds;
    double seconds = round_length(ramp, sample.oldest),
           completed = ramp->round_lengths / ramp->round_jobs;
    bool is_wide = crowd > sample.slots + 0.5;
    /* Jobs that have become much shorter would hide any slowdown. */
    if (ramp->base_jobs == 0 || fmax(seconds, completed) < ramp->base_seconds / 2) {
        ramp->base_seconds = fmax(seconds, completed);
        ramp->base_jobs = 1;
    }
    double speed = is_wide ? fmin(1, ramp->base_seconds / seconds) : 1;
    bool is_flat = speed < LOST_SPEED;
    bool takes_turns = !is_wide && seems_to_take_turns(ramp, sample.slots);
    if (takes_turns && ramp->gaps >= SURE_GAPS)
        ramp->flat_rounds = DOUBTFUL_ROUNDS;
    else if (ramp_is_flat(ramp))
        ramp->flat_rounds = fmod(ramp->flat_rounds + 1, RESTING_ROUNDS);
    else if (is_wide)
        ramp->flat_rounds = is_flat ? ramp->flat_rounds + 1 : 0;
    double growth = ramp_is_flat(ramp) || takes_turns ? 1
                    : is_wide && speed >= FULL_SPEED  ? GROWTH
                                                      : CAUTIOUS_GROWTH;
    double limit =
        fmax(round(crowd * speed * growth), is_flat || growth == 1 ? 0 : round(crowd) + 1);
    /* The end of a batch is a small crowd too, which must not lower the limit. */
    ramp->limit = is_flat ? limit : fmax(limit, ramp->limit);
    ramp->round_jobs = ramp->round_lengths = ramp->round_job_seconds = ramp->round_seconds = 0;
}

static bool learn_outcome(Ramp *ramp, RampSample sample)
{
    double crowd = fmax(sample.first_crowd, sample.last_crowd);
    if (crowd <= sample.slots) {
        ramp->narrow_jobs = fmin(ramp->narrow_jobs + 1, CEILING_JOBS);
        ramp->failure_rate += (sample.has_failed - ramp->failure_rate) / ramp->narrow_jobs;
        /* Such jobs fail by themselves, so the ceiling may have had no cause. */
        ramp->ceiling = sample.has_failed ? 0 : ramp->ceiling;
        return false;
    }
    if (!sample.has_failed) {
        ramp->alarm = fmax(0, ramp->alarm - ALARM_RATE_FACTOR * ramp->failure_rate);
        return false;
    }
    if (++ramp->alarm < (ramp->failure_rate * CEILING_JOBS > 1 ? ALARM_FAILURES : 1))
        return false;
    ramp->alarm = fmin(ramp->alarm, ALARM_FAILURES);
    double ceiling = fmax(sample.slots, floor(CEILING_SHARE * (crowd - 1)));
    ramp->ceiling = ramp->ceiling > 0 ? fmin(ramp->ceiling, ceiling) : ceiling;
    ramp->ceiling_jobs = 0;
    return true;
}

bool ramp_learn(Ramp *ramp, RampSample sample)
{
    ramp->round_seconds += sample.seconds;
    ramp->round_job_seconds += sample.job_seconds;
    bool is_from_crowd = learn_outcome(ramp, sample);
    if (sample.has_failed)
        return is_from_crowd;
    if (ramp->ceiling > 0 && ++ramp->ceiling_jobs >= CEILING_JOBS) {
        ramp->limit = fmin(ramp->limit, ramp->ceiling);
        ramp->ceiling = 0;
    }
    if (sample.first_crowd <= sample.slots)
        learn_base(ramp, sample);
    ramp->round_lengths += sample.length;
    if ((++ramp->round_jobs + 0.5) * ramp->round_seconds > ramp->round_job_seconds &&
        ramp->round_job_seconds > 0)
        end_round(ramp, sample);
    return false;
}

double ramp_limit(const Ramp *ramp, double slots)
{
    return fmax(slots, ramp->ceiling > 0 ? fmin(ramp->limit, ramp->ceiling) : ramp->limit);
}

bool ramp_is_flat(const Ramp *ramp)
{
    return ramp->flat_rounds >= DOUBTFUL_ROUNDS;
}

bool ramp_is_sound(const Ramp *ramp)
{
    const double values[] = {
        ramp->limit,         ramp->base_seconds,      ramp->base_jobs,     ramp->shortest,
        ramp->gaps,          ramp->gap_mean,          ramp->gap_variance,  ramp->round_jobs,
        ramp->round_lengths, ramp->round_job_seconds, ramp->round_seconds, ramp->flat_rounds,
        ramp->ceiling,       ramp->ceiling_jobs,      ramp->alarm,         ramp->failure_rate,
        ramp->narrow_jobs};
    for (const double *value = values; value < values + sizeof values / sizeof *values; value++)
        if (!(*value >= 0 && isfinite(*value)))
            return false;
    return true;
}
