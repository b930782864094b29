#pragma once

/* What `eval runtime` and `replay backfill` share: their options and the log. */

#include "apps/cli/study/study.h"
#include "core/published/predictors.h"
#include "drivers/replay/workload.h"

typedef struct {
    const GOptionEntry *entries; /* the command's own options, set before it begins; or NULL */
    Study study;
    Workload workload;
    PredictorSetup setup;
    GPtrArray *predictors; /* the one that was named, or all that suit the log */
    bool is_named;
    const Predictor *main; /* that the finding is about */
} LogStudy;

/* False after --help, or with error. */
bool log_study_begin(LogStudy *own, const char *form, const char *about, const Term *glossary,
                     char **argv, GError **error);
/* Returns the predictor's name for use in a sentence. */
const char *log_study_words(const Predictor *predictor);
void log_study_clear(LogStudy *own);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LogStudy, log_study_clear)
