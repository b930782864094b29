#include "apps/cli/kube/reclaim_options.h"

#include "base/units.h"
#include "core/risk/peak_model.h"
#include "io/formats/settings.h"

void reclaim_options_clear(ReclaimOptions *options)
{
    g_free(options->risk);
    g_free(options->horizon);
    g_free(options->step);
    g_free(options->warm_up);
}

bool reclaim_options_read(const ReclaimOptions *options, ReclaimRules *rules, GError **error)
{
    *rules = reclaim_default_rules();
    g_autoptr(Settings) settings = settings_load(error);
    if (!settings || (options->risk && !settings_set(settings, "risk", options->risk, error)) ||
        !options_value("horizon", options->horizon, units_parse_duration, &rules->horizon, error) ||
        !options_value("step", options->step, units_parse_duration, &rules->step, error) ||
        !options_value("warm-up", options->warm_up, units_parse_duration, &rules->warm_up, error))
        return false;
    rules->risk = settings->risk;
    if (rules->step < 0.1 || rules->step > rules->horizon)
        return error_set(error, ERROR_USAGE, "--step must be from 0.1s to the --horizon");
    /* The predictor cannot see further ahead than it looks back. */
    if (rules->horizon > PEAK_MODEL_HISTORY_SECONDS || rules->warm_up > PEAK_MODEL_HISTORY_SECONDS)
        return error_set(error, ERROR_USAGE, "--horizon and --warm-up must be at most 7 days");
    return true;
}
