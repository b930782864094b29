#pragma once

/* Reads the details of one open process. */

#include <glib.h>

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
/* For one that has ended, and need not be open: whether a signal is known to have ended it. That
 * takes its zombie, or its pidfd and Linux 6.15. pidfd may be -1. */
bool inspect_was_killed(int proc, const Process *process, int pidfd);
