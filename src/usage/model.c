#include "usage/model.h"

#include "usage/head.h"
#include "usage/traits.h"

#define BATCH 32

void usage_model_forecast(const UsageModel *model, const Track *const *tracks, size_t count,
                          Prospect *prospects)
{
    float traits[BATCH][TRAITS], outputs[BATCH][NET_WIDTH];
    const float *inputs[BATCH];
    double quotas[BATCH];
    for (size_t first = 0; first < count; first += BATCH) {
        size_t size = MIN(count - first, BATCH);
        for (size_t i = 0; i < size; i++) {
            traits_describe(tracks[first + i], &model->lineage, traits[i], &quotas[i]);
            inputs[i] = traits[i];
        }
        net_apply(&model->net, inputs, size, outputs);
        for (size_t i = 0; i < size; i++)
            head_read(HEAD_BRIM, outputs[i], traits[i][0], quotas[i], &prospects[first + i]);
    }
}
