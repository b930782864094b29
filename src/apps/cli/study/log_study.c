#include "apps/cli/study/log_study.h"

#include <math.h>

#include "apps/cli/predictor_options.h"
#include "base/units.h"
#include "core/published/yu.h"

static bool choose(LogStudy *own, const Predictor *named, GError **error)
{
    own->predictors = g_ptr_array_new();
    for (const Predictor *const *each = predictors; *each; each++)
        if ((!named || named == *each) && (own->workload.has_limits || !(*each)->is_request))
            g_ptr_array_add(own->predictors, (void *)*each);
    for (guint i = 0; i < own->predictors->len; i++) {
        const Predictor *predictor = own->predictors->pdata[i];
        report_note(own->study.report, NOTE_TERM, predictor->name, "Predicts %s.",
                    predictor->about);
    }
    own->is_named = named;
    own->main = named ? named : &predictor_brim;
    return own->predictors->len ||
           error_set(error, ERROR_USAGE,
                     "the log has no time limits, so there is no request to go by");
}

bool log_study_begin(LogStudy *own, const char *form, const char *about, const Term *glossary,
                     char **argv, GError **error)
{
    Study *study = &own->study;
    g_autofree char *name = NULL, *cpus = NULL, *strategies = NULL;
    const GOptionEntry entries[] = {
        OPTION_PREDICTOR(&name),
        OPTION_VALUE("cpus", &cpus, "N", "the machine's processors, if the log does not say"),
        OPTION_STRATEGIES(&strategies),
        {0},
    };
    const Predictor *named = NULL;
    own->setup = (PredictorSetup){NAN, STRATEGIES_ALL};
    if (!study_begin(study, &(Usage){form, about, {entries, own->entries}, false}, glossary, argv,
                     error) ||
        !predictor_choose(name, &named, error) ||
        !predictor_choose_strategies(strategies, &own->setup.strategies, error) ||
        !options_value("cpus", cpus, units_parse_cores, &own->setup.processors, error) ||
        !study_check_out(study, "predictor", named, error))
        return false;
    if (!workload_read(&own->workload, study->paths, own->setup.processors, &study->input.reading,
                       error)) {
        input_tell_skips(&study->input.reading, NULL);
        return false;
    }
    own->setup.processors = own->workload.processors;
    report_number(study->report, "jobs", "Jobs", AS_COUNT, own->workload.log->jobs->len);
    const JobLog *log = own->workload.log;
    report_note(
        study->report, NOTE_INPUT, "Span", "%s",
        units_duration(job_log_at(log, log->jobs->len - 1)->submit - job_log_at(log, 0)->submit)
            .text);
    report_note(study->report, NOTE_SETTING, "Predictors", "%s", named ? named->name : "all");
    if (!named || named == &predictor_cps)
        report_note(study->report, NOTE_SETTING, "Strategies of cps", "%s",
                    strategies ? strategies : "all");
    report_note(study->report, NOTE_SETTING, "Learning",
                "only along the way, from the jobs that had ended");
    return choose(own, named, error);
}

const char *log_study_words(const Predictor *predictor)
{
    return predictor->is_request ? "the users' limits" : predictor->name;
}

void log_study_clear(LogStudy *own)
{
    study_clear(&own->study);
    workload_clear(&own->workload);
    g_clear_pointer(&own->predictors, g_ptr_array_unref);
}
