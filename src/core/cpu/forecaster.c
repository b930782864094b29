#include "core/cpu/forecaster.h"

static Forecast by_learner(UsageLearner *learner, const TaskUsage *task)
{
    ModelForecast outputs;
    Forecast forecast = {.basis = learner->is_ready  ? BASIS_MODEL
                                  : task->window.age ? BASIS_OWN_SAMPLES
                                                     : BASIS_REQUEST};
    usage_learner_forecast(learner, task->examples, &task->window, &outputs);
    model_forecast_for_admission(&outputs, forecast.cores);
    return forecast;
}

Forecast forecaster_forecast(const Forecaster *forecaster, TaskUsage *task,
                             const UsageEvidence *evidence, double risk)
{
    Forecast forecast = forecaster->learner ? by_learner(forecaster->learner, task)
                                            : empirical_forecast(&task->window, evidence);
    if (forecaster->model && !forecaster->learner)
        selector_choose(&task->selector, forecaster->model, &task->window, &forecast);
    /* A default request says nothing of where a task is heading. */
    if (task->is_stated && !forecast.is_whole_life) {
        forecast.peak = rise_bound(&forecaster->rises, &task->window, risk);
        forecast.correlation = forecaster->rises.correlation;
    }
    return forecast;
}

void forecaster_observe(Forecaster *forecaster, TaskUsage *task, double cores, const float *series)
{
    UsageWindow *window = &task->window;
    if (task->examples)
        usage_learner_observe(forecaster->learner, task->examples, window, cores);
    if (task->is_stated)
        rise_observe(&forecaster->rise_table, window, cores);
    selector_observe(&task->selector, cores);
    usage_window_add(window, cores, window->request, series);
}

void forecaster_end(Forecaster *forecaster, TaskUsage *task)
{
    /* Its last state is an example too, or only survivors would be learned from. */
    if (task->examples) {
        usage_learner_forecast(forecaster->learner, task->examples, &task->window, NULL);
        usage_learner_end(forecaster->learner, task->examples, &task->window);
    }
    if (task->is_stated)
        rise_end(&forecaster->rise_table, &task->window);
}

void forecaster_keep_up(Forecaster *forecaster)
{
    if (forecaster->learner)
        forecaster->learner->keep_up(forecaster->learner);
    forecaster->rises = rise_forecast(&forecaster->rise_table);
}
