#include "apps/cli/predictor_options.h"

#include "core/published/yu.h"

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
