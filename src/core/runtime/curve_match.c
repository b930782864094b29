#include "core/runtime/curve_match.h"

#include <math.h>

/* It tries PACES steps of PACE_STEP in log pace each way, which is up to 1.5 times faster or
 * slower. A judgement: a busy machine changes the CPU time of the same work by less. */
#define PACES 16
#define PACE_STEP 0.025
/* The error that another pace must save, for each unit of its log. A judgement: on a flat curve
 * all paces fit, and the unchanged one should win. */
#define PACE_COST 0.1

static double between(MemoryPoint before, MemoryPoint after, double time)
{
    double gap = after.cpu_time - before.cpu_time;
    return before.bytes +
           (gap > 0 ? (after.bytes - before.bytes) * (time - before.cpu_time) / gap : 0);
}

static double error_at(const MemoryCurve *own, const MemoryCurve *run, double slowness)
{
    double error = 0, sum = 0;
    for (size_t i = 0, next = 0; i < own->count && run->count; i++) {
        double time = own->at[i].cpu_time / slowness;
        while (next < run->count && run->at[next].cpu_time < time)
            next++;
        /* The run says nothing of the time before its first sample. */
        if (!next)
            continue;
        error += fabs(own->at[i].bytes -
                      between(run->at[next - 1], run->at[MIN(next, run->count - 1)], time));
        sum += own->at[i].bytes;
    }
    return sum > 0 ? error / sum : NAN;
}

CurveMatch curve_match(const MemoryCurve *own, const MemoryCurve *run, bool finds_pace)
{
    CurveMatch best = {error_at(own, run, 1), 1};
    for (int step = -PACES; step <= PACES && finds_pace; step++) {
        double slowness = exp(step * PACE_STEP);
        double error = error_at(own, run, slowness) + PACE_COST * fabs(step * PACE_STEP);
        best = error < best.error ? (CurveMatch){error, slowness} : best;
    }
    return best;
}
