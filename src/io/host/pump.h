#pragma once

/* Moves a job's output from its pipe into its file. A pipe cannot be truncated by opening
 * /dev/stdout anew, and it holds the job while the disk is full. The supervisor uses this, so it
 * needs only libc. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    int pipe; /* does not block; -1 once every writer has gone */
    int file;
    bool (*make_file)(void); /* unless NULL, comes before each write, and sets errno on failure */
    int failure; /* the errno of a write that waiting cannot mend. Later output is dropped */
    int64_t bytes;
    size_t written; /* of the buffer */
    size_t filled;
    char buffer[65536];
} Pump;

/* Makes the pipe, and returns the job's end of it, or -1. proc is an open /proc. */
int pump_open(Pump *pump, int file, int proc);
/* Moves what has come, up to as much as the largest pipe holds. */
void pump_step(Pump *pump);
bool pump_waits_for_room(const Pump *pump);
/* Drops the output that waits for room, and all that follows. */
void pump_give_up(Pump *pump);
