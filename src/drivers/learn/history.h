#pragma once

/* Earlier runs of like jobs: read from the store when first needed, and added to as jobs end. */

#include "base/run.h"
#include "base/slowdown_stats.h"
#include "core/runtime/commands.h"
#include "drivers/learn/stores.h"

typedef struct History History;

/* store is the queue's, or NULL to go by imported joblogs alone. */
History *history_new(const Home *home, Store *store);
void history_destroy(History *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_destroy)

/* Adds the newest like runs to similar_runs, which has one entry for each match level. They stay
 * valid until the next call of this, history_learn or history_trim. */
void history_add_similar_runs(History *history, const Signature *signature,
                              SimilarRuns *similar_runs);
const SlowdownStats *history_slowdown_stats(History *history, const Signature *signature,
                                            MatchLevel level);
/* What is changed in it is saved with the run that history_learn gets next. */
Ramp *history_ramp(History *history, const Signature *signature);

/* How long a command takes. evidence, unless NULL, gets what that rests on. */
Duration history_duration(History *history, const Signature *signature, double now,
                          CommandEvidence *evidence);
const Learner *history_learner(const History *history);

/* concurrency says how many like jobs ran at once at each level, itself included; NAN for a
 * level at which to learn nothing. */
void history_learn(History *history, const Run *run, const double concurrency[MATCH_LEVELS]);
/* Whether enough runs are unsaved to be worth a commit. */
bool history_is_due(const History *history);
/* Writes what was learned, within the caller's transaction. Call history_saved if that commits. */
void history_save(History *history);
void history_saved(History *history);
/* Drops from memory what the store has. */
void history_trim(History *history);
/* Erases the learned weights and some of what was imported, and adds the imported jobs to count.
 * Call it again if it sets more. */
bool history_forget(History *history, int64_t *count, bool *more, GError **error);
