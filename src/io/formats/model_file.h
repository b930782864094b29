#pragma once

/* The file that `brim train` writes: a line that names the format and its version, the model's
 * numbers in little-endian order, and a SHA-256 of both. */

#include <stdio.h>

#include "base/error.h"
#include "core/cpu/model.h"

void model_file_write(FILE *file, const UsageModel *model);
/* Free it with g_free. Errors are ERROR_USAGE. */
UsageModel *model_file_read(const char *path, GError **error);
UsageModel *model_file_parse(const char *bytes, size_t length, GError **error);
/* Whether a newer brim wrote the file, which must then not be replaced. */
bool model_file_is_newer(const char *path);
