#include "core/risk/bursts.h"

#include <math.h>

/* A burst is a step with at least this many times the mean use. */
#define LEAST_RISE 2
/* Bursts that are likelier than this are the task's own wobble, which its forecast holds.
 * It was chosen on the vm traces. */
#define LIKELIEST 0.0008
/* A smaller chance is what rounding has left. */
#define ROUNDING 1e-9

double bursts_deviation(const Mixture *task)
{
    if (!(task->quota > 0))
        return 0;
    double mean = mixture_mean(task) / task->quota;
    double chance = 1 - mixture_up_to(task, fmax(LEAST_RISE * mean, (mean + 1) / 2));
    return chance > ROUNDING ? sqrt(fmin(chance, LIKELIEST)) * task->quota * fmax(0, 1 - mean) : 0;
}
