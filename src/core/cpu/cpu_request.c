#include "core/cpu/cpu_request.h"

#include <math.h>

/* An average hides the phases in which a job uses more, so it gets this many times as much. Up to
 * one core and a little it is taken to have one thread. Both are judgements. */
#define MARGIN 1.25
#define ONE_THREAD 1.05

double cpu_request_for(double cores)
{
    return cores <= ONE_THREAD ? 1 : ceil(MARGIN * cores);
}

/* At worst all of its work was done on all of its CPUs at once, and it was idle otherwise. */
double cpu_request_slowdown(double cores, double had, double fewer)
{
    return 1 + cores / fewer - cores / had;
}
