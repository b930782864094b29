#pragma once

/* An output file that appears whole or not at all. */

#include <stdio.h>

#include "model/error.h"

typedef struct Draft Draft;

/* To call before long work: path can be written, and is none of the inputs, which NULL ends. */
bool draft_check(const char *path, char *const *inputs, GError **error);
/* Whether two outputs, which need not exist, would be one. */
bool draft_is_same(const char *path, const char *other);
/* "-" is standard output. A device or a pipe is written directly. */
Draft *draft_open(const char *path, GError **error);
bool draft_is_stdout(const Draft *draft);
FILE *draft_file(const Draft *draft);
/* Puts the file in its place. Without this, nothing of it remains. */
bool draft_finish(Draft *draft, GError **error);
void draft_destroy(Draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Draft, draft_destroy)
