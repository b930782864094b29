#include "apps/cli/study/training_options.h"

#include <math.h>
#include <unistd.h>

#include "base/units.h"
#include "io/formats/model_file.h"
#include "io/report/terminal.h"

#define ROUNDS_A_LINE 5

void training_options_init(TrainingOptions *training_options)
{
    *training_options =
        (TrainingOptions){.entries = {
                              OPTION_LIST("train", &training_options->paths, "TRACE",
                                          "learn from this first, not only along the way"),
                              OPTION_VALUE("model", &training_options->model_path, "FILE",
                                           "start brim's forecaster from what `brim train` wrote"),
                              OPTION_SEED(&training_options->seed_text),
                          }};
}

void training_options_clear(TrainingOptions *training_options)
{
    g_strfreev(training_options->paths);
    g_free(training_options->model_path);
    g_free(training_options->seed_text);
    trace_destroy(training_options->train);
    g_free(training_options->model);
}

bool training_options_parse_seed(const char *text, uint32_t *seed, GError **error)
{
    int64_t value = 1;
    if (text && !units_parse_count(text, 0, UINT32_MAX, &value, error)) {
        g_prefix_error(error, "--seed: ");
        return false;
    }
    *seed = (uint32_t)value;
    return true;
}

static void compare_steps(const Trace *trace, const char *other, double step)
{
    if (fabs(step - trace->step) > 0.1 * trace->step)
        terminal_say("%s has steps of %s and the trace of %s, so forecasts start out poor; --step "
                     "evens that out",
                     other, units_duration(step).text, units_duration(trace->step).text);
}

bool training_options_read(TrainingOptions *training_options, const Trace *trace,
                           const TraceOptions *options, Study *study, GError **error)
{
    training_options->trace = trace;
    if (!training_options_parse_seed(training_options->seed_text, &training_options->seed, error))
        return false;
    if (!study_add_inputs(study, "Model", (char *[]){training_options->model_path, NULL}, error) ||
        !study_add_inputs(study, "Trained on", training_options->paths, error))
        return false;
    report_note(study->report, NOTE_SETTING, "Learning", "%s",
                training_options->paths || training_options->model_path
                    ? "before the trace, from the files above"
                    : "only along the way, with no training before");
    report_note(study->report, NOTE_SETTING, "Seed", "%" G_GUINT32_FORMAT, training_options->seed);
    if (training_options->model_path) {
        training_options->model = model_file_read(training_options->model_path, error);
        if (!training_options->model)
            return false;
        compare_steps(trace, training_options->model_path, training_options->model->step);
    }
    if (training_options->paths) {
        training_options->train =
            trace_options_read(options, training_options->paths, trace->step, study, error);
        if (!training_options->train)
            return false;
        compare_steps(trace, *training_options->paths, training_options->train->step);
    }
    training_options->series =
        playback_series(trace, training_options->train ? training_options->train : trace, trace);
    return true;
}

typedef struct {
    const char *name;
    bool is_loud;
    size_t rounds;
} Onlooker;

static void tell(const TrainingState *state, void *data)
{
    Onlooker *onlooker = data;
    g_autofree char *bar = terminal_bar(state->share, 20);
    g_autofree char *text =
        g_strdup_printf("training %s: %s examples shown, loss %.3f", onlooker->name,
                        units_count((double)state->examples).text, state->loss);
    g_autofree char *line = g_strconcat(bar, " ", text, NULL);
    if (terminal_width(STDERR_FILENO))
        terminal_status(line);
    else if (onlooker->is_loud && onlooker->rounds++ % ROUNDS_A_LINE == 0)
        terminal_say("%s", text);
}

bool training_options_train(UsageLearner *usage_learner, const char *name, const Trace *trace,
                            const SeriesSet *series, bool is_loud)
{
    playback_run(trace, series, usage_learner, NULL);
    bool trained = usage_learner_train(usage_learner,
                                       &(TrainingListener){tell, &(Onlooker){name, is_loud, 0}});
    terminal_status(NULL);
    return trained;
}

UsageLearner *training_options_usage_learner(const TrainingOptions *training_options,
                                             const Method *method, bool knows_endings)
{
    UsageLearner *usage_learner = usage_learner_new(&(UsageLearnerSetup){
        method, training_options->series.count, training_options->seed, knows_endings});
    const Trace *train = training_options->train;
    if (training_options->model && method->head == HEAD_BRIM) {
        usage_learner_load(usage_learner, training_options->model);
    } else if (train && method->learning != LEARNS_NOTHING) {
        SeriesSet series = playback_series(train, training_options->trace, training_options->trace);
        if (!training_options_train(usage_learner, method->name, train, &series, false))
            terminal_say("%s has %s examples, too few for %s, which will learn along the way",
                         *training_options->paths,
                         units_count((double)usage_learner_examples(usage_learner)).text,
                         method->name);
    }
    return usage_learner;
}
