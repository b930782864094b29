#pragma once

#include "store/store.h"

/* Entry i takes a store from version i to i + 1. A released entry never changes. */
extern const char *const schema_migrations[STORE_VERSION];
