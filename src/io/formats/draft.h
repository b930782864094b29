#pragma once

/* An output file that appears whole or not at all. */

#include <stdio.h>

#include "base/error.h"

typedef struct Draft Draft;

/* The open descriptor that an output such as "-", /dev/stderr or /dev/fd/3 names; else -1. Opening
 * it by name would replace or empty the file behind it. */
int draft_descriptor(const char *path);
/* Fails if path is one of the inputs, which NULL ends. Among them "-" is standard input. */
bool draft_spares(const char *path, char *const *inputs, GError **error);
/* Checks that path is no input and can be written. Call it before long work. */
bool draft_check(const char *path, char *const *inputs, GError **error);
/* Whether two outputs, which need not exist, would be one. */
bool draft_is_same(const char *path, const char *other);
/* A descriptor, a device or a pipe is written directly. A file keeps its mode. */
Draft *draft_open(const char *path, GError **error);
bool draft_is_stdout(const Draft *draft);
FILE *draft_file(const Draft *draft);
/* Renames the file into place. If this is not called, the draft is removed. */
bool draft_finish(Draft *draft, GError **error);
/* Removes what all unfinished drafts have written, for a program that must end at once. It
 * allocates nothing. */
void draft_discard_all(void);
void draft_destroy(Draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Draft, draft_destroy)
