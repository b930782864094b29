#pragma once

/* The watched runs that have ended, and what was learned from them. */

#include "base/watch_view.h"
#include "base/watched.h"
#include "core/runtime/learner.h"
#include "io/host/home.h"

typedef struct Archive Archive;

/* It makes no store until there are rules to save. */
Archive *archive_open(const Home *home);
void archive_destroy(Archive *archive);

/* Why the store could not be opened or last written; else NULL. */
const char *archive_trouble(const Archive *archive);

WatchRules archive_rules(Archive *archive);
bool archive_save_rules(Archive *archive, const WatchRules *rules, GError **error);

/* They stay valid until the next call of any function here but archive_learner. */
WatchedRuns archive_like(Archive *archive, const Watched *process);
const Learner *archive_learner(const Archive *archive);
void archive_add(Archive *archive, const Watched *ended);
int64_t archive_count(Archive *archive);
bool archive_forget(Archive *archive, double ended_before, int64_t *count, GError **error);
/* Drops from memory what the store has. */
void archive_trim(Archive *archive);
