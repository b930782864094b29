#include "usage/model.h"

#include "usage/head.h"
#include "usage/traits.h"

void usage_model_forecast(const UsageModel *model, const Track *track, Prospect *prospect)
{
    float traits[TRAITS], outputs[NET_WIDTH];
    double quota;
    traits_describe(track, &model->lineage, traits, &quota);
    net_apply(&model->net, traits, outputs);
    head_read(HEAD_BRIM, outputs, traits[0], quota, prospect);
}
