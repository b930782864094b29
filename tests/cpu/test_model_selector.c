#include "check.h"
#include "core/cpu/features.h"
#include "core/cpu/model_selector.h"

/* With no weights, it expects a task to stay at its latest use, though not surely. */
static UsageModel *blank_model(void)
{
    UsageModel *model = g_new0(UsageModel, 1);
    model->net.inputs = FEATURES;
    return model;
}

static Forecast after_steady_steps(double first_says, double open_cores)
{
    g_autofree UsageModel *model = blank_model();
    ModelSelector selector = {0};
    UsageWindow window = {.request = 1, .open_seconds = 1, .open_core_seconds = open_cores};
    Forecast forecast = {0};
    for (int step = 0; step < 8; step++) {
        selector_observe(&selector, 0.5);
        usage_window_add(&window, 0.5, 1, NULL);
        forecast = (Forecast){.basis = BASIS_OWN_SAMPLES};
        for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++)
            forecast.cores[horizon] = mixture_constant(first_says);
        selector_choose(&selector, model, &window, &forecast);
    }
    return forecast;
}

static void a_job_goes_by_whichever_has_done_better(void)
{
    g_assert_cmpint(after_steady_steps(0.5, 0).basis, ==, BASIS_OWN_SAMPLES);
    Forecast forecast = after_steady_steps(1, 0);
    g_assert_cmpint(forecast.basis, ==, BASIS_MODEL);
    assert_between(mixture_mean(&forecast.cores[0]), 0.45, 0.55);
}

static void a_job_that_leaves_the_model_behind_does_not(void)
{
    g_assert_cmpint(after_steady_steps(1, 4).basis, ==, BASIS_OWN_SAMPLES);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_job_goes_by_whichever_has_done_better);
    ADD_TEST(a_job_that_leaves_the_model_behind_does_not);
    return g_test_run();
}
