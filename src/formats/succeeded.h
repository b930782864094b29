#pragma once

/* The commands that succeeded before, for --resume. They are known by their text, so that the list
 * can be edited in between, and a repeated command counts each time. Each takes 17 bytes. */

#include <glib.h>
#include <stdbool.h>

typedef struct Succeeded Succeeded;

Succeeded *succeeded_new(void);
void succeeded_destroy(Succeeded *succeeded);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Succeeded, succeeded_destroy)

/* Takes a command as command_line or GNU parallel writes it. Add all before taking any. */
void succeeded_add(Succeeded *succeeded, const char *line);
/* Counts the job off, if it is among those that are left. */
bool succeeded_take(Succeeded *succeeded, const char *const *argv);
