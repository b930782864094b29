#pragma once

/* Tells the commands of a build that need no admission, so that a build with nothing to do stays
 * quick. It is part of the library that make loads, so it needs only libc and allocates nothing. */

#include <stdbool.h>

/* Whether the command only keeps files in order, prints, or starts commands that are admitted by
 * themselves. sub_make is the path that $(MAKE) gives. When unsure, it says no. */
bool light_command(const char *const *argv, const char *sub_make);
