#include "usage/method.h"

#include "usage/traits.h"

#define WINDOW 5
#define RIDGE_PENALTY 1e-3
/* Only so that the equations always have a solution. */
#define NO_PENALTY 1e-8

static double last_value(const Track *track)
{
    return track->cpu.latest[0];
}

static double window_mean(const Track *track)
{
    double sum = 0;
    for (size_t i = 0; i < WINDOW; i++)
        sum += track->cpu.latest[i];
    return sum / (double)CLAMP(track->age, 1, WINDOW);
}

const Method methods[] = {
    {"last", "cpu", NULL, last_value, .learning = LEARNS_NOTHING},
    {"mean", "cpu", NULL, track_mean, .learning = LEARNS_NOTHING},
    {"window", "cpu", NULL, window_mean, .learning = LEARNS_NOTHING},
    {"ar", "cpu", features_last_16, last_value, LEARNS_LINE, .penalty = NO_PENALTY},
    {"ridge", "all", features_all, last_value, LEARNS_LINE, .penalty = RIDGE_PENALTY},
    {"net", "all", features_all, last_value, LEARNS_NET, .head = HEAD_VERIN},
    {"brim", "own", traits_describe, last_value, LEARNS_NET, .head = HEAD_BRIM},
    {"ridge", "cpu", features_last_5, last_value, LEARNS_LINE, .penalty = RIDGE_PENALTY, true},
    {"ridge", "latest", features_latest, last_value, LEARNS_LINE, .penalty = RIDGE_PENALTY, true},
    {"squares", "all", features_all, last_value, LEARNS_NET, HEAD_SQUARES, .is_variant = true},
    {"squares", "cpu", features_last_5, last_value, LEARNS_NET, HEAD_SQUARES, .is_variant = true},
    {"squares", "latest", features_latest, last_value, LEARNS_NET, HEAD_SQUARES,
     .is_variant = true},
    {0},
};

const Method *method_named(const char *name, const char *inputs)
{
    for (const Method *method = methods; method->name; method++)
        if (g_str_equal(method->name, name) && (!inputs || g_str_equal(method->inputs, inputs)))
            return method;
    return NULL;
}
