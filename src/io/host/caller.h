#pragma once

#include "base/batch.h"
#include "base/error.h"

/* Fills in the surroundings of this process, which its jobs are to get. */
bool caller_describe(Batch *batch, GError **error);

/* How many CPUs this process may run on. */
int caller_cpus(void);

/* A FileSize for signature_of_command. */
double caller_file_size(const char *directory, const char *path);

/* The path of one of brim's helper programs, which lie in ../libexec/brim from this program. */
char *caller_helper_path(const char *name);
