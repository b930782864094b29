#include <sys/stat.h>

#include "apps/cli/commands.h"
#include "apps/cli/recorded_options.h"
#include "apps/cli/study/training_options.h"
#include "base/units.h"
#include "io/formats/model_file.h"

static void collect(void *collector, const UsageSample *sample)
{
    collector_add(collector, sample);
}

static Trace *read_recorded(const Home *home, const char *step_text, GError **error)
{
    double step;
    g_autoptr(GArray) runs = recorded_choose(home, step_text, &step, error);
    if (!runs)
        return NULL;
    g_autoptr(Collector) collector = collector_new();
    recorded_samples(runs, step, collect, collector);
    return collector_finish(collector, step);
}

static UsageModel *train(const Trace *trace, uint32_t seed, GError **error)
{
    g_autoptr(UsageLearner) learner =
        usage_learner_new(&(UsageLearnerSetup){method_named("brim", NULL), 0, seed, false});
    if (!training_options_train(learner, "brim", trace, &(SeriesSet){0}, true)) {
        error_set(error, ERROR_FAILED,
                  "there are %s examples, and training needs %s; an example is a step of a task, "
                  "with the four after it",
                  units_count((double)learner->examples).text,
                  units_count(USAGE_LEARNER_LEAST_EXAMPLES).text);
        return NULL;
    }
    UsageModel *model = g_memdup2(&learner->model, sizeof *model);
    model->step = trace->step;
    return model;
}

int command_train(char **argv, GError **error)
{
    g_auto(Study) study = {0};
    g_auto(TraceOptions) options;
    trace_options_init(&options);
    input_options_init(&study.input);
    g_autofree char *seed_text = NULL;
    const GOptionEntry entries[] = {
        OPTION_VALUE("out", &study.out, "FILE",
                     "write the model to this file, and not for the queue"),
        OPTION_SEED(&seed_text),
        OPTION_JSON(&study.as_json),
        {0},
    };
    const Usage usage = {
        "train [OPTION...] [TRACE...]",
        "Train the forecaster of CPU use on traces, or with none on the jobs that brim\n"
        "has run. The queue then uses it for each job that it forecasts better.",
        {entries, options.entries, study.input.entries},
        false};
    uint32_t seed;
    study.paths = options_parse(&usage, argv, error);
    if (!study.paths || !input_options_apply(&study.input, error) ||
        !training_options_parse_seed(seed_text, &seed, error))
        return 0;
    bool is_for_queue = !study.out, needs_home = is_for_queue || !*study.paths;
    g_autoptr(Home) home = needs_home ? home_open(error) : NULL;
    if (needs_home && !home)
        return 0;
    if (is_for_queue) {
        umask(077);
        study.out = g_build_filename(home_path(home), HOME_MODEL, NULL);
        if (model_file_is_newer(study.out))
            return error_set(error, ERROR_FAILED,
                             "%s is from a newer brim; upgrade brim, or move the file aside",
                             study.out);
    }
    study.report = report_new();
    if (!draft_check(study.out, study.paths, error))
        return 0;
    g_autoptr(Trace) trace = *study.paths
                                 ? trace_options_read(&options, study.paths, 0, &study, error)
                                 : read_recorded(home, options.step, error);
    g_autofree UsageModel *model = trace ? train(trace, seed, error) : NULL;
    study.draft = model ? draft_open(study.out, error) : NULL;
    if (!study.draft)
        return 0;
    model_file_write(draft_file(study.draft), model);
    report_finding(study.report, "Trained on %s examples.%s", units_count(model->examples).text,
                   is_for_queue ? " The queue uses the model from now on." : "");
    trace_report(trace, study.report);
    report_number(study.report, "examples", NULL, AS_COUNT, model->examples);
    report_text(study.report, "model", "Model", study.out);
    study_finish(&study, error);
    return 0;
}
