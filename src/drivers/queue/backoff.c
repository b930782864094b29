#include "drivers/queue/backoff.h"

#include <math.h>

#include "base/units.h"
#include "io/host/clock.h"

/* The longest wait after a first failure. A judgement: too brief to notice. */
#define FIRST_SECONDS 0.2
/* The golden ratio, whose multiples have fractions that spread evenly. */
#define GOLDEN_RATIO 1.6180339887498949

double backoff_seconds(const Job *job)
{
    double most = fmin(FIRST_SECONDS * exp2((double)job->tries - 1), BACKOFF_MOST_SECONDS);
    /* Jobs that failed together wait from half of that to all of it, and so come back apart. */
    return most * (1 + fmod((double)job->id * GOLDEN_RATIO, 1)) / 2;
}

char *backoff_explain(const Job *job)
{
    return g_strdup_printf("try %d failed, and the next is due in %s; the wait doubles with each "
                           "failure, up to %s",
                           (int)job->tries,
                           units_duration(fmax(job->retry_at - clock_unix(), 0)).text,
                           units_duration(BACKOFF_MOST_SECONDS).text);
}
