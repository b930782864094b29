#pragma once

/* How the supervisor stores its job's output, with one pump for each file. It needs only libc. */

#include "io/host/command_start.h"

/* Makes the pipes. Sets the command's outputs, and notes the pipes in the record. */
bool job_output_open(Command *command, Record *record);
/* Moves output until the descriptor signals is readable, or for at most that many seconds. It also
 * returns when the disk becomes full or has room again. */
void job_output_wait(int signals, double seconds);
/* Moves all that is in the pipes. False if some of it waits for room on the disk. */
bool job_output_flush(void);
/* Drops what waits for room. */
void job_output_give_up(void);
/* The errno for which output was dropped, or 0. */
int job_output_failure(void);
int64_t job_output_bytes(void);
/* Whether any process still has one of the pipes. */
bool job_output_has_writer(void);
/* After the job's end: if a process that outlives it still has a pipe, leaves a process behind that
 * goes on storing what comes. */
void job_output_leave(void);
