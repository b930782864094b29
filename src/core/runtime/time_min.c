#include "core/runtime/time_min.h"

#include <math.h>

/* TimeMin is rounded up to steps of this ratio. A judgement: each value needs its own command. */
#define VALUE_RATIO 1.25
/* TimeMin is set only below this share of the limit. A judgement: a smaller gain is not worth a
 * change. */
#define MOST_OF_LIMIT 0.8

double time_min_seconds(double run_time, double limit)
{
    if (!(run_time <= MOST_OF_LIMIT * limit))
        return 0;
    double minutes = 1;
    while (60 * minutes < run_time)
        minutes = ceil(minutes * VALUE_RATIO);
    return 60 * minutes <= MOST_OF_LIMIT * limit ? 60 * minutes : 0;
}
