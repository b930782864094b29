#include "base/timing.h"

const Field timing_fields[] = {
    SIGNATURE_FIELDS(Timing),
    NAMED_FIELD(Timing, REAL, ended),
    NAMED_FIELD(Timing, REAL, seconds),
    NAMED_FIELD(Timing, FLAG, is_cut),
    {0},
};

void timings_add(Timings *timings, const Timing *timing)
{
    size_t place = 0;
    while (place < timings->count && timings->at[place].ended > timing->ended)
        place++;
    if (place == TIMINGS_AT_LEVEL || !(timing->seconds > 0 && timing->seconds < 1e10))
        return;
    timings->count = MIN(timings->count + 1, TIMINGS_AT_LEVEL);
    memmove(&timings->at[place + 1], &timings->at[place],
            (timings->count - place - 1) * sizeof *timing);
    timings->at[place] = *timing;
}
