#pragma once

/* Starting a daemon in place of one that was killed, so that queued jobs go on by themselves.
 * Spawners and supervisors do it, so this needs only libc. */

#include <stdbool.h>

/* The daemon holds a lock on this file in the home. The file is empty unless a daemon is wanted:
 * one that is stopped, or leaves for want of work, empties it. */
#define HOME_LOCK "lock"

/* Starts one if the home, which BRIM_HOME must name too, wants a daemon and has none. */
bool revival_attempt(int home);
