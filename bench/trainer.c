/* Prints, for each network, its name, inputs and outputs, and the examples that it trains on in a
 * second. */

#include <stdio.h>

#include "core/cpu/method.h"
#include "core/cpu/trainer.h"

#define EXAMPLES 200000
#define STEPS 4000

static void measure(const char *name)
{
    const Method *method = method_named(name, NULL);
    g_autofree GroupStats *group_stats = g_new0(GroupStats, 1);
    float row[MODEL_FORECAST_HORIZONS + NET_MOST_INPUTS];
    double quota;
    size_t inputs = method->describe(&(UsageWindow){.request = 1}, group_stats, row, &quota);
    g_autofree Examples *splits = g_new(Examples, SPLITS);
    for (Split split = 0; split < SPLITS; split++)
        examples_init(&splits[split], inputs, EXAMPLES, 1);
    for (size_t i = 0; i < EXAMPLES; i++) {
        for (size_t at = 0; at < MODEL_FORECAST_HORIZONS + inputs; at++)
            row[at] = (float)g_rand_double(splits->random);
        examples_add(&splits[i % 8 ? SPLIT_TRAIN : SPLIT_SCALE], row);
    }
    Trainer *trainer =
        trainer_new(&(TrainerSetup){method->head, method->head != HEAD_BRIM, 1, 0}, splits, NULL);
    gint64 began = g_get_monotonic_time();
    for (size_t step = 0; step < STEPS; step++)
        trainer_step(trainer, false);
    printf("%s %zu %zu %.0f\n", name, inputs, head_outputs(method->head),
           1e6 * STEPS * TRAINER_BATCH / (double)(g_get_monotonic_time() - began));
    trainer_destroy(trainer);
    for (Split split = 0; split < SPLITS; split++)
        examples_clear(&splits[split]);
}

int main(void)
{
    measure("net");
    measure("brim");
    return 0;
}
