#include "drivers/queue/pace.h"

#include "drivers/queue/allocation.h"

/* The jobs of a batch on Slurm that stand for all. A judgement: their mean is then close. */
#define SAMPLED_JOBS 32

Duration pace_duration(const Group *group, const JobTask *estimate)
{
    const Progress *run = group->run;
    if (estimate->duration.is_known || !run || !run->timed)
        return estimate->duration;
    double count = (double)run->timed, mean = run->log_sum / count;
    /* Until runs show their scatter, it is taken to be a factor of e. */
    double variance = (1 + fmax(run->log_squares - count * mean * mean, 0)) / count;
    return duration_around(exp(mean), sqrt(variance), run->timed);
}

/* What counts in a sum of many jobs is their mean, and how well that is known. */
double pace_seconds_in_sum(const Duration *duration, int lean, double waiting)
{
    const double least_error = 0.06;
    double log_mean, deviation;
    duration_log_moments(duration, &log_mean, &deviation);
    deviation = fmin(deviation, 1);
    double error = deviation * sqrt(fmin(1, 1 / (double)duration->like_jobs + 1 / waiting));
    return exp(log_mean + deviation * deviation / 2 +
               (lean - MIDDLE) * Z_95 * fmax(error, least_error));
}

double pace_delay(Pace pace, double jobs_behind)
{
    return jobs_behind > 0 ? jobs_behind * (pace.last_end - pace.first_start) / pace.jobs : 0;
}

double pace_seconds_left(const Duration *duration, const JobTask *own, int lean)
{
    const double quantiles[LEANS] = {0.05, 0.5, 0.95};
    return duration_left(duration, own->run.profile.seconds, quantiles[lean]);
}

Pace pace_of_broker(const Broker *broker, int lean)
{
    double count = 0, sum = 0, last_end = 0;
    guint each = SAMPLED_JOBS / MAX(broker->allocations->len, 1) + 1;
    for (guint i = 0; i < broker->allocations->len && count < SAMPLED_JOBS; i++) {
        const Allocation *allocation = broker->allocations->pdata[i];
        const GPtrArray *actives = allocation->actives;
        for (guint place = actives->len - MIN(each, actives->len); place < actives->len; place++) {
            const JobTask *own = actives->pdata[place];
            Duration duration = pace_duration(broker->group, own);
            double speed = allocation->terms.speed;
            sum += pace_seconds_in_sum(&duration, lean, fmax(broker->waiting, 1)) / speed;
            last_end = fmax(last_end, pace_seconds_left(&duration, own, lean) / speed);
            count++;
        }
    }
    double seconds = count > 0 ? sum / count : NAN;
    last_end = isnan(seconds) ? NAN : broker->waiting > 0 ? fmax(last_end, seconds) : last_end;
    return (Pace){(double)broker->running, last_end - seconds, last_end - seconds, last_end};
}
