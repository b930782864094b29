#include "apps/cli/predictor_options.h"

#include "base/units.h"
#include "core/published/yu.h"
#include "core/runtime/head_start.h"

bool predictor_choose(const char *text, const Predictor **predictor, GError **error)
{
    if (text)
        *predictor = options_pick("predictor", text, predictors, error);
    return !*error;
}

bool predictor_choose_strategies(const char *text, unsigned *strategies, GError **error)
{
    if (!text)
        return true;
    *strategies = 0;
    g_auto(GStrv) words = g_strsplit_set(text, ", ", -1);
    for (char **word = words; *word; word++) {
        if (!**word || !g_ascii_strcasecmp(*word, "none"))
            continue;
        int strategy = options_choice("strategies", *word, strategy_names, STRATEGIES, error);
        if (strategy < 0)
            return false;
        *strategies |= 1U << strategy;
    }
    return true;
}

bool predictor_choose_head_start(const char *text, double *seconds, GError **error)
{
    *seconds = HEAD_START_BOUND;
    return options_value("max-head-start", text, units_parse_duration, seconds, error);
}
