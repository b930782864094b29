#pragma once

/* Temporary files that this process's jobs can open. They have no name but their descriptor's in
 * /proc, so they vanish with the process, however it ends. */

#include "base/error.h"

/* Returns the descriptor of an empty file in $TMPDIR, or -1. */
int spool_new(GError **error);
bool spool_write(int fd, const char *bytes, size_t length, GError **error);
/* The name by which another process opens a descriptor of this one. */
char *spool_path(int fd);

/* Jobs inherit no descriptors, so this replaces a word that names one, as <(...) does. A pipe is
 * first read into a file, so that every job and every try gets all of it. */
bool spool_descriptor(char **word, GError **error);
