#pragma once

/* Stands in for GLib's main loop, on the world's clock. Several daemons can share it: each timer
 * and watch belongs to the one that made it, which is the current one while its callback runs. */

#include <glib.h>
#include <stdbool.h>

void events_open(void);
void events_close(void);

void *events_owner(void);
void events_set_owner(void *owner);
/* Calls the first callback that is due. If none is, it advances the world to the next, to a
 * program's end, or at most to that time. */
void events_step(double until);
/* Calls it now, as if it were due. */
void events_call(GSourceFunc function, void *data);
/* The descriptor whose watch is called when this program has ended. */
int events_fd_of(int pid);

/* The real CPU seconds that callbacks have taken so far. */
double events_cpu_time(void);
