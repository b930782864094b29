#pragma once

/* The commands that succeeded before, for --resume. They are known by their text, so that the list
 * can be edited in between, and a repeated command counts each time. Each takes 32 bytes. */

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Succeeded Succeeded;

Succeeded *succeeded_new(void);
void succeeded_destroy(Succeeded *succeeded);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Succeeded, succeeded_destroy)

/* Takes a command as command_line or GNU parallel writes it, and a number to keep with it. Add all
 * before taking any. */
void succeeded_add(Succeeded *succeeded, const char *line, int64_t id);
/* Removes one entry for this command, and returns whether there was one. If id is not NULL, it gets
 * the entry's number. */
bool succeeded_take(Succeeded *succeeded, const char *const *argv, int64_t *id);
