#pragma once

#include "base/surroundings.h"
#include "io/store/store.h"

void store_save_surroundings(Store *store, const Surroundings *surroundings);
/* With a key of 0 if there are none. */
Surroundings store_surroundings(Store *store, int64_t key);
/* The keys, as int64_t, that unfinished submitted jobs need. One may come more than once. */
GArray *store_needed_surroundings(Store *store);
/* Erases those that no batch has. */
void store_drop_unused_surroundings(Store *store);
