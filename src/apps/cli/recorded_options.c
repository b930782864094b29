#include "apps/cli/recorded_options.h"

#include <math.h>

#include "apps/cli/options.h"
#include "base/units.h"

GArray *recorded_choose(const Home *home, const char *step_text, double *step, GError **error)
{
    *step = NAN;
    if (!options_value("step", step_text, units_parse_duration, step, error))
        return NULL;
    g_autoptr(GArray) runs = recorded_runs(home, error);
    if (!runs)
        return NULL;
    *step = isnan(*step) ? recorded_step(runs) : *step;
    if (*step >= 0.01 && recorded_count(runs, *step) <= COLLECTOR_MOST_SAMPLES)
        return g_steal_pointer(&runs);
    error_set(error, ERROR_USAGE, "a step of %s is too short for these jobs; try --step %.0f",
              units_duration(*step).text, recorded_step(runs));
    return NULL;
}
