#include "core/cpu/cpu_request.h"

#include <math.h>

/* An average hides the phases in which a job uses more, so it gets this many times as much. Up to
 * one core and a little it is taken to have one thread. Both are judgements. */
#define MARGIN 1.25
#define ONE_THREAD 1.05
/* The top of the first bin of CpuUses in cores, and the factor from each bin to the next. */
#define FIRST_BIN 0.001
#define BIN_FACTOR 1.02

double cpu_request_for(double cores)
{
    return cores <= ONE_THREAD ? 1 : ceil(MARGIN * cores);
}

/* At worst all of its work was done on all of its CPUs at once, and it was idle otherwise. */
double cpu_request_slowdown(double cores, double had, double fewer)
{
    return 1 + cores / fewer - cores / had;
}

void cpu_uses_add(CpuUses *uses, double cores)
{
    double bin = ceil(log(cores / FIRST_BIN) / log(BIN_FACTOR));
    uses->steps[(int)fmin(fmax(bin, 0), CPU_USES_BINS - 1)]++;
    uses->count++;
    uses->highest = fmax(uses->highest, cores);
}

double cpu_uses_above(const CpuUses *uses, double chance)
{
    /* The next step is as likely to take any rank among those seen. */
    double rank = ceil((uses->count + 1) * (1 - chance)), seen = 0;
    for (int bin = 0; bin < CPU_USES_BINS - 1; bin++) {
        seen += uses->steps[bin];
        if (seen >= rank)
            return fmin(FIRST_BIN * pow(BIN_FACTOR, bin), uses->highest);
    }
    return uses->count > 0 ? uses->highest : NAN;
}

double cpu_request_at_risk(const CpuUses *uses, double request, double risk)
{
    double cores = cpu_uses_above(uses, risk);
    return request > 0 && cores <= request ? fmin(MARGIN * cores, request) : MARGIN * cores;
}
