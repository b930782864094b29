#include "drivers/kube/reclaim_model.h"

#include <math.h>

#include "drivers/learn/calibration.h"

static const Layout counts_layout[] = {
    LAYOUT_NUMBER(RiseCounts, entered, double),
    LAYOUT_NUMBER(RiseCounts, gone, double),
    LAYOUT_NUMBER(RiseCounts, risen, double),
    {0},
};

static const Layout like_layout[] = {
    LAYOUT_NUMBER(LikePods, key, int64_t),          LAYOUT_NUMBER(LikePods, seen_at, double),
    LAYOUT_NUMBER(LikePods, seconds, float),        LAYOUT_NUMBERS(LikePods, peaks, float, [2]),
    LAYOUT_NUMBERS(LikePods, requests, float, [2]), LAYOUT_NUMBER(LikePods, count, uint32_t),
    LAYOUT_NUMBERS(LikePods, latest, float, [16]),  {0},
};

static const Layout layout[] = {
    LAYOUT_NUMBERS(ReclaimModel, peaks.outcomes, double, [1024]),
    LAYOUT_NUMBER(ReclaimModel, peaks.use_passes_requests, bool),
    LAYOUT_NUMBER(ReclaimModel, peaks_until, double),
    LAYOUT_STRUCT(ReclaimModel, calibration, RiskController, calibration_layout),
    LAYOUT_ARRAY(ReclaimModel, rises.by_age, RiseCounts, [40], counts_layout),
    LAYOUT_NUMBER(ReclaimModel, rises.starts, double),
    LAYOUT_NUMBER(ReclaimModel, rises.latest, double),
    LAYOUT_NUMBER(ReclaimModel, rises.mean, double),
    LAYOUT_NUMBER(ReclaimModel, rises.variance, double),
    LAYOUT_NUMBER(ReclaimModel, rises.semivariance, double),
    LAYOUT_ARRAY(ReclaimModel, like_pods.at, LikePods, [32768], like_layout),
    {0},
};

static bool is_amount(double number)
{
    return number >= 0 && isfinite(number);
}

static bool rises_are_sound(const RiseTable *rises)
{
    for (const RiseCounts *at = rises->by_age; at < rises->by_age + RISE_AGE_CLASSES; at++)
        if (!is_amount(at->entered) || !is_amount(at->gone) || !is_amount(at->risen))
            return false;
    return is_amount(rises->starts) &&
           isfinite(rises->latest + rises->mean + rises->variance + rises->semivariance);
}

static bool is_sound(const void *data)
{
    const ReclaimModel *model = data;
    for (size_t bin = 0; bin < PEAK_MODEL_BINS; bin++)
        if (!is_amount(model->peaks.outcomes[bin]))
            return false;
    return *(const unsigned char *)&model->peaks.use_passes_requests <= 1 &&
           isfinite(model->peaks_until) && risk_controller_is_sound(&model->calibration) &&
           rises_are_sound(&model->rises) && like_pods_are_sound(&model->like_pods);
}

const ModelFormat reclaim_model_format = {"kube-reclaim", 1, layout, is_sound};
