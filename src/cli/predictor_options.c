#include "cli/predictor_options.h"

#include "runtime/strategy.h"

bool predictor_choose(const char *text, const Predictor **predictor, GError **error)
{
    if (!text)
        return true;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const Predictor *const *each = predictors; *each; each++)
        g_ptr_array_add(names, (char *)(*each)->name);
    int place =
        options_choice("predictor", text, (const char *const *)names->pdata, names->len, error);
    *predictor = place < 0 ? NULL : predictors[place];
    return place >= 0;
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
