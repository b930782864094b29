#pragma once

/* Learned weights, by name, as they lie in memory. Each store has some. */

#include "store/store.h"

/* False unless it has exactly size bytes under that name. */
bool store_model(Store *store, const char *name, void *weights, size_t size);
void store_save_model(Store *store, const char *name, const void *weights, size_t size);
void store_forget_models(Store *store);
