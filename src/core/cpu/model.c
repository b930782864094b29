#include "core/cpu/model.h"

#include "core/cpu/features.h"
#include "core/cpu/head.h"

/* Tasks that go through the network at once, which keeps its weights in the cache. */
#define BATCH 32

void usage_model_forecast(const UsageModel *model, const UsageWindow *const *windows, size_t count,
                          ModelForecast *forecasts)
{
    float traits[BATCH][FEATURES], outputs[BATCH][NET_WIDTH];
    const float *inputs[BATCH];
    double quotas[BATCH];
    for (size_t first = 0; first < count; first += BATCH) {
        size_t size = MIN(count - first, BATCH);
        for (size_t i = 0; i < size; i++) {
            features_describe(windows[first + i], &model->group_stats, traits[i], &quotas[i]);
            inputs[i] = traits[i];
        }
        net_apply(&model->net, inputs, size, outputs);
        for (size_t i = 0; i < size; i++)
            head_read(HEAD_BRIM, outputs[i], traits[i][0], quotas[i], &forecasts[first + i]);
    }
}
