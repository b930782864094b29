#pragma once

/* Starting a shell can cost more than the command in it. As make does, brim runs a line directly
 * where that is the same thing: plain words only, the first of them a program and nothing else. */

#include <glib.h>

/* Rewrites those of the commands, each {shell, "-c", line}, that need no shell. */
void shortcut_commands(GPtrArray *commands);
