#include "cli/schooling.h"

#include <math.h>
#include <unistd.h>

#include "formats/model_file.h"
#include "model/units.h"
#include "report/terminal.h"

#define ROUNDS_A_LINE 5

void schooling_init(Schooling *schooling)
{
    *schooling =
        (Schooling){.entries = {
                        OPTION_LIST("train", &schooling->paths, "TRACE",
                                    "learn from this first, not only along the way"),
                        OPTION_VALUE("model", &schooling->model_path, "FILE",
                                     "start brim's forecaster from what `brim train` wrote"),
                        OPTION_SEED(&schooling->seed_text),
                    }};
}

void schooling_clear(Schooling *schooling)
{
    g_strfreev(schooling->paths);
    g_free(schooling->model_path);
    g_free(schooling->seed_text);
    trace_destroy(schooling->train);
    g_free(schooling->model);
}

bool schooling_parse_seed(const char *text, uint32_t *seed, GError **error)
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

bool schooling_read(Schooling *schooling, const Trace *trace, const TraceOptions *options,
                    Study *study, GError **error)
{
    schooling->trace = trace;
    if (!schooling_parse_seed(schooling->seed_text, &schooling->seed, error))
        return false;
    if (!study_add_inputs(study, "Model", (char *[]){schooling->model_path, NULL}, error) ||
        !study_add_inputs(study, "Trained on", schooling->paths, error))
        return false;
    report_note(study->report, NOTE_SETTING, "Learning", "%s",
                schooling->paths || schooling->model_path
                    ? "before the trace, from the files above"
                    : "only along the way, with no training before");
    report_note(study->report, NOTE_SETTING, "Seed", "%" G_GUINT32_FORMAT, schooling->seed);
    if (schooling->model_path) {
        schooling->model = model_file_read(schooling->model_path, error);
        if (!schooling->model)
            return false;
        compare_steps(trace, schooling->model_path, schooling->model->step);
    }
    if (schooling->paths) {
        schooling->train = trace_options_read(options, schooling->paths, trace->step, study, error);
        if (!schooling->train)
            return false;
        compare_steps(trace, *schooling->paths, schooling->train->step);
    }
    schooling->series = playback_series(trace, schooling->train ? schooling->train : trace, trace);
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

bool schooling_train(Forecaster *forecaster, const char *name, const Trace *trace,
                     const SeriesSet *series, bool is_loud)
{
    playback_run(trace, series, forecaster, NULL);
    bool trained =
        forecaster_train(forecaster, &(TrainingListener){tell, &(Onlooker){name, is_loud, 0}});
    terminal_status(NULL);
    return trained;
}

Forecaster *schooling_forecaster(const Schooling *schooling, const Method *method,
                                 bool knows_endings)
{
    Forecaster *forecaster = forecaster_new(
        &(ForecasterSetup){method, schooling->series.count, schooling->seed, knows_endings});
    const Trace *train = schooling->train;
    if (schooling->model && method->head == HEAD_BRIM) {
        forecaster_load(forecaster, schooling->model);
    } else if (train && method->learning != LEARNS_NOTHING) {
        SeriesSet series = playback_series(train, schooling->trace, schooling->trace);
        if (!schooling_train(forecaster, method->name, train, &series, false))
            terminal_say("%s has %s examples, too few for %s, which will learn along the way",
                         *schooling->paths,
                         units_count((double)forecaster_examples(forecaster)).text, method->name);
    }
    return forecaster;
}
