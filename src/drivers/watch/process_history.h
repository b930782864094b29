#pragma once

/* The watched runs that have ended, and what was learned from them. */

#include "base/watch_view.h"
#include "base/watched.h"
#include "core/runtime/learner.h"
#include "io/host/home.h"

typedef struct ProcessHistory ProcessHistory;

/* It makes no store until there are rules to save. */
ProcessHistory *process_history_open(const Home *home);
void process_history_destroy(ProcessHistory *history);

/* Why the store could not be opened or last written; else NULL. */
const char *process_history_trouble(const ProcessHistory *history);

WatchRules process_history_rules(ProcessHistory *history);
bool process_history_save_rules(ProcessHistory *history, const WatchRules *rules, GError **error);

/* They stay valid until the next call of any function here but the next two, for the same process.
 */
WatchedRuns process_history_like(ProcessHistory *history, const Watched *process);
/* As backtest_tail gives it for those runs. */
double process_history_tail(ProcessHistory *history, const Watched *process);
const Learner *process_history_learner(const ProcessHistory *history);
void process_history_add(ProcessHistory *history, const Watched *ended);
int64_t process_history_count(ProcessHistory *history);
bool process_history_forget(ProcessHistory *history, double ended_before, int64_t *count,
                            GError **error);
/* Drops from memory what the store has. */
void process_history_trim(ProcessHistory *history);
