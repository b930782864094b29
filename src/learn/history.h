#pragma once

/* Earlier runs of like jobs: read from the store when first needed, and added to as jobs end. */

#include "model/crowding.h"
#include "model/run.h"
#include "store/store.h"

typedef struct History History;

History *history_new(Store *store);
void history_destroy(History *history);

/* Adds the newest like runs to kin, which has one entry for each level of likeness. They stay
 * valid until the next call of this, history_learn or history_trim. */
void history_add_kin(History *history, const Kind *kind, Kin *kin);
const Crowding *history_crowding(History *history, const Kind *kind, Likeness level);

/* crowds says how many like jobs ran beside it at each level, itself included; NAN for a level
 * at which to learn nothing. */
void history_learn(History *history, const Run *run, const double crowds[LIKE_LEVELS]);
/* Whether what is unsaved is many runs, or took a while to learn. */
bool history_is_due(const History *history);
/* Writes what was learned, within the caller's transaction. Call history_saved if that commits. */
void history_save(History *history);
void history_saved(History *history);
/* Drops from memory what the store has. */
void history_trim(History *history);
