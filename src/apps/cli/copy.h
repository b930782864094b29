#pragma once

/* Passes a job's output on, byte for byte, through a small buffer. */

#include <stdbool.h>

/* Copies from where from stands to its end. False, with errno set, if a read or write failed. */
bool copy_rest(int from, int to);
