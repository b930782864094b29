#include "core/runtime/head_start.h"

#include <math.h>

/* Seconds. Shorter runs count as this long, as they do in the slowdown. */
#define LEAST_RUN 10
/* A job's size is its run time in seconds times this power of its share of the processors. The head
 * start is whole up to the first size, and falls in log size to none at the second. These and the
 * next constants were chosen on KTH-SP2 and CTC-SP2. */
#define WIDTH_POWER 0.75
#define SMALLEST 4.0
#define LARGEST 3600.0
/* It has this many steps. A judgement: in Slurm, each value needs its own command. */
#define STEPS 32
/* A job is overdue after this share of the longest wait so far, or of the bound if that is less. It
 * then has at least the last share of the bound. Without this rule, the longest wait doubled on
 * CEA-Curie and LANL-CM5. */
#define OVERDUE_OF_LONGEST 0.6
#define OVERDUE_OF_BOUND 0.65
#define OVERDUE_HEAD_START 0.5
/* Seconds. A judgement: no shorter wait is worth guarding against. */
#define LEAST_OVERDUE (4 * 3600.0)
/* A job overruns at this multiple of the time that it counted as, but not within so many seconds.
 * Its user has no head start for the last multiple of its run, after its end. Stricter rules hit
 * honest users on KTH-SP2. */
#define OVERRUN_RATIO 50
#define LEAST_OVERRUN 600
#define FORFEIT_RATIO 2

struct Overruns {
    GHashTable *users; /* the time up to which each has lost the head start */
};

/* Smith's rule orders jobs by their expected work over the weight of their wait, which in the
 * slowdown is the expected inverse of the run time. The root of that is a time. */
double head_start_run_time(const Duration *duration, double limit)
{
    double mean = 0, inverse = 0;
    for (size_t i = 0; duration->is_known && i < DURATION_TIMES; i++) {
        double weight = duration_weight(duration, i),
               seconds = fmax(fmin(duration->times[i], limit), LEAST_RUN);
        mean += weight * seconds;
        inverse += weight / seconds;
    }
    return duration->is_known ? sqrt(mean / inverse) : NAN;
}

double head_start_seconds(double run_time, double share, double bound)
{
    if (isnan(run_time))
        return 0;
    double size = fmax(run_time, LEAST_RUN) * pow(share, WIDTH_POWER);
    double part = log(LARGEST / size) / log(LARGEST / SMALLEST);
    return bound * round(STEPS * CLAMP(part, 0, 1)) / STEPS;
}

double head_start_when_overdue(double seconds, double bound)
{
    return fmax(seconds, OVERDUE_HEAD_START * bound);
}

double head_start_overdue_after(double longest_wait, double bound)
{
    return fmax(LEAST_OVERDUE, fmin(OVERDUE_OF_LONGEST * longest_wait, OVERDUE_OF_BOUND * bound));
}

Overruns *overruns_new(void)
{
    return g_memdup2(
        &(Overruns){g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free)},
        sizeof(Overruns));
}

void overruns_destroy(Overruns *overruns)
{
    if (overruns)
        g_hash_table_unref(overruns->users);
    g_free(overruns);
}

double overrun_after(double run_time)
{
    return isnan(run_time) ? INFINITY : fmax(OVERRUN_RATIO * run_time, LEAST_OVERRUN);
}

void overruns_observe(Overruns *overruns, int64_t user, double run_time, double elapsed,
                      double time)
{
    double until = time + FORFEIT_RATIO * elapsed;
    if (elapsed >= overrun_after(run_time) && !overruns_forfeit(overruns, user, until))
        g_hash_table_insert(overruns->users, g_memdup2(&user, sizeof user),
                            g_memdup2(&until, sizeof until));
}

bool overruns_forfeit(const Overruns *overruns, int64_t user, double submit)
{
    const double *until = g_hash_table_lookup(overruns->users, &user);
    return until && submit <= *until;
}
