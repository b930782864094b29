#pragma once

/* The home's stores, and the run-time learner that each holds. */

#include "core/runtime/learner.h"
#include "io/host/home.h"
#include "io/store/store.h"

/* Milliseconds to wait for another process's lock. A judgement: longer than any commit but an
 * import's. */
#define STORES_PATIENCE 5000

/* As store_open. */
Store *stores_open(const Home *home, StoreKind kind, StoreRole role, int patience, GError **error);

/* A new learner unless the store, which may be NULL, has one that can be used. See store_model. */
void stores_load_learner(Store *store, Learner *learner);
void stores_save_learner(Store *store, const Learner *learner);
