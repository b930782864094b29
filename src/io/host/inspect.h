#pragma once

/* Reads the details of one open process. */

#include <glib.h>

#include "core/runtime/offset.h"
#include "io/host/process.h"

/* A judgement: this much of a command line is enough to recognise it. */
#define INSPECT_MOST_ARGUMENT_BYTES (64 << 10)

/* Its real user; -1 if it has gone. */
int64_t inspect_user(const Process *process);
/* The process that a thread belongs to, which for a process is itself; 0 if there is none. */
int inspect_process_of(int proc, int thread);
/* Returns its arguments, or only its name if they are hidden or empty. */
char **inspect_arguments(const Process *process);
/* Returns its working directory, or "" if that is hidden. */
char *inspect_directory(const Process *process);
/* A FileSize that goes by what the kernel has cached, and so waits for no server. */
double inspect_file_size(const char *directory, const char *path);
/* The seconds that its present threads have run, and have stood in a run queue. */
Thread inspect_threads(const Process *process);
/* Returns its offset in the largest file that it has partly read. The caller fills in the times. */
OffsetSample inspect_offset(const Process *process);
