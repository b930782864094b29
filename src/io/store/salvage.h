#pragma once

/* Copies the rows that SQLite can still read from a damaged store of the queue. */

#include <stdint.h>

#include "base/error.h"

typedef void (*SalvageSink)(const char *table, int64_t rows, bool is_whole, void *data);

/* from must be a copy, since SQLite writes beside a file that it reads. to must be empty. The sink
 * hears of each table. */
bool store_salvage(const char *from, const char *to, SalvageSink sink, void *data, GError **error);
