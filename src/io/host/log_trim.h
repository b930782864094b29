#pragma once

#include <stdint.h>

/* Cuts the middle out of the log at fd, and puts a line there that says so. What is left takes at
 * most keep bytes, which must be at least 1 KiB and at most half of the log. It needs no room on
 * the disk, and can be done again after a crash. Returns the new size, or -1. */
int64_t log_trim(int fd, int64_t keep);
