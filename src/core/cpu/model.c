#include "core/cpu/model.h"

#include "core/cpu/features.h"
#include "core/cpu/head.h"

ModelForecast usage_model_forecast(const UsageModel *model, const UsageWindow *window)
{
    float inputs[FEATURES], outputs[NET_WIDTH];
    double quota;
    ModelForecast forecast;
    features_describe(window, &model->group_stats, inputs, &quota);
    net_apply(&model->net, inputs, outputs);
    head_read(HEAD_BRIM, outputs, *inputs, quota, &forecast);
    return forecast;
}
