#pragma once

/* Passes a job's output on, byte for byte, through a small buffer. */

#include <stdbool.h>
#include <stdint.h>

/* Called before each write, also when a signal has cut one short. False gives up. */
typedef bool (*CopyBreak)(void *data);

/* Copies from where from stands to its end, and adds the bytes to copied. False, with errno set, if
 * a read or write failed, or with EINTR if it gave up. */
bool copy_rest(int from, int to, int64_t *copied, CopyBreak go_on, void *data);
