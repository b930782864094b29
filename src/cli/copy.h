#pragma once

/* Passes a job's output on, byte for byte, through a small buffer. */

#include <stdbool.h>

/* Called between writes, also when a signal has cut one short. False gives up. */
typedef bool (*CopyBreak)(void *data);

/* Copies from where from stands to its end. False, with errno set, if a read or write failed. */
bool copy_rest(int from, int to, CopyBreak go_on, void *data);
