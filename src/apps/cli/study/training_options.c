#include "apps/cli/study/training_options.h"

#include <math.h>
#include <unistd.h>

#include "base/units.h"
#include "io/formats/model_file.h"
#include "io/report/terminal.h"

#define ROUNDS_A_LINE 5

void training_options_init(TrainingOptions *training)
{
    *training = (TrainingOptions){
        .entries = {
            OPTION_LIST("train", &training->paths, "TRACE", "train on this trace first"),
            OPTION_VALUE("model", &training->model_path, "FILE",
                         "start brim's forecaster from what `brim train` wrote"),
            OPTION_SEED(&training->seed_text),
        }};
}

void training_options_clear(TrainingOptions *training)
{
    g_strfreev(training->paths);
    g_free(training->model_path);
    g_free(training->seed_text);
    trace_destroy(training->train);
    g_free(training->model);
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

bool training_options_read(TrainingOptions *training, const Trace *trace,
                           const TraceOptions *options, Study *study, GError **error)
{
    training->trace = trace;
    if (!training_options_parse_seed(training->seed_text, &training->seed, error))
        return false;
    if (!study_add_inputs(study, "Model", (char *[]){training->model_path, NULL}, error) ||
        !study_add_inputs(study, "Trained on", training->paths, error))
        return false;
    report_note(study->report, NOTE_SETTING, "Learning", "%s",
                training->paths || training->model_path
                    ? "before the trace, from the files above"
                    : "only along the way, with no training before");
    report_note(study->report, NOTE_SETTING, "Seed", "%" G_GUINT32_FORMAT, training->seed);
    if (training->model_path) {
        training->model = model_file_read(training->model_path, error);
        if (!training->model)
            return false;
        compare_steps(trace, training->model_path, training->model->step);
    }
    if (training->paths) {
        training->train = trace_options_read(options, training->paths, trace->step, study, error);
        if (!training->train)
            return false;
        compare_steps(trace, *training->paths, training->train->step);
    }
    training->series = playback_series(trace, training->train ? training->train : trace, trace);
    return true;
}

typedef struct {
    const char *name;
    bool is_verbose;
    size_t rounds;
} ProgressPrinter;

static void tell(const TrainingState *state, void *data)
{
    ProgressPrinter *printer = data;
    g_autofree char *bar = terminal_bar(state->share, 20);
    g_autofree char *text =
        g_strdup_printf("training %s: %s examples shown, loss %.3f", printer->name,
                        units_count((double)state->examples).text, state->loss);
    g_autofree char *line = g_strconcat(bar, " ", text, NULL);
    if (terminal_width(STDERR_FILENO))
        terminal_status(line);
    else if (printer->is_verbose && printer->rounds++ % ROUNDS_A_LINE == 0)
        terminal_say("%s", text);
}

bool training_options_train(UsageLearner *learner, const char *name, const Trace *trace,
                            const SeriesSet *series, bool is_verbose)
{
    playback_run(trace, series, learner, NULL);
    bool trained = usage_learner_train(
        learner, &(TrainingListener){tell, &(ProgressPrinter){name, is_verbose, 0}});
    terminal_status(NULL);
    return trained;
}

UsageLearner *training_options_usage_learner(const TrainingOptions *training, const Method *method,
                                             bool knows_endings)
{
    UsageLearner *learner = usage_learner_new(
        &(UsageLearnerSetup){method, training->series.count, training->seed, knows_endings});
    const Trace *train = training->train;
    if (training->model && method->head == HEAD_BRIM) {
        usage_learner_load(learner, training->model);
    } else if (train && method->learning != LEARNS_NOTHING) {
        SeriesSet series = playback_series(train, training->trace, training->trace);
        if (!training_options_train(learner, method->name, train, &series, false))
            terminal_say("%s has %s examples, too few for %s, which will learn along the way",
                         *training->paths, units_count((double)learner->examples).text,
                         method->name);
    }
    return learner;
}
