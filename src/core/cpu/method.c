#include "core/cpu/method.h"

#include "core/cpu/features.h"

/* The penalty on standardised weights, per example. A judgement: it is small, since there are far
 * more examples than inputs. */
#define RIDGE_PENALTY 1e-3
/* For plain least squares. It is above 0 only so that the equations always have a solution. */
#define NO_PENALTY 1e-8

static double last_value(const UsageWindow *window)
{
    return window->cpu.latest[0];
}

static double window_mean(const UsageWindow *window)
{
    double sum = 0;
    for (size_t i = 0; i < VERIN_WINDOW; i++)
        sum += window->cpu.latest[i];
    return sum / (double)CLAMP(window->age, 1, VERIN_WINDOW);
}

const Method methods[] = {
    {"last", "cpu", NULL, last_value, .learning = LEARNS_NOTHING},
    {"mean", "cpu", NULL, usage_window_mean, .learning = LEARNS_NOTHING},
    {"window", "cpu", NULL, window_mean, .learning = LEARNS_NOTHING},
    {"ar", "cpu", verin_last_16, last_value, LEARNS_LINE, .penalty = NO_PENALTY},
    {"ridge", "all", verin_all, last_value, LEARNS_LINE, .penalty = RIDGE_PENALTY},
    {"net", "all", verin_all, last_value, LEARNS_NET, .head = HEAD_VERIN},
    {"brim", "own", features_describe, last_value, LEARNS_NET, .head = HEAD_BRIM},
    {"ridge", "cpu", verin_last_5, last_value, LEARNS_LINE, .penalty = RIDGE_PENALTY, true},
    {"ridge", "latest", verin_latest, last_value, LEARNS_LINE, .penalty = RIDGE_PENALTY, true},
    {"squares", "all", verin_all, last_value, LEARNS_NET, HEAD_SQUARES, .is_variant = true},
    {"squares", "cpu", verin_last_5, last_value, LEARNS_NET, HEAD_SQUARES, .is_variant = true},
    {"squares", "latest", verin_latest, last_value, LEARNS_NET, HEAD_SQUARES, .is_variant = true},
    {0},
};

const Method *method_named(const char *name, const char *inputs)
{
    for (const Method *method = methods; method->name; method++)
        if (g_str_equal(method->name, name) && (!inputs || g_str_equal(method->inputs, inputs)))
            return method;
    return NULL;
}
