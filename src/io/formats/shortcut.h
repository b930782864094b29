#pragma once

/* Starting a shell can cost more than the command in it. As make does, brim runs a line directly
 * where that is the same thing: plain words only, the first of them a program and nothing else. */

#include <glib.h>

/* Remembers which names are programs. */
typedef struct Shortcuts Shortcuts;

Shortcuts *shortcuts_new(void);
void shortcuts_destroy(Shortcuts *shortcuts);

/* Takes over {shell, "-c", line}. Returns it, or the line's words if they need no shell. */
char **shortcuts_apply(Shortcuts *shortcuts, char **argv);
