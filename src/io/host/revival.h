#pragma once

/* Starting a daemon in place of one that was killed, so that queued jobs go on by themselves.
 * Spawners and supervisors do it, so this needs only libc. */

#include <stdbool.h>

/* The daemon holds a lock on this file in the home. The file is empty unless a daemon is wanted:
 * one that is stopped, or leaves for want of work, empties it. */
#define HOME_LOCK "lock"
/* Tells the new daemon to ask revival_is_wanted once it has the lock, since `brim stop` may have
 * come while it started. */
#define REVIVAL_FLAG "--if-wanted"

/* Zeroed before the first attempt. */
typedef struct {
    double pause;
    double next_at;
} Revival;

/* Whether the home, which BRIM_HOME must name too, wants a daemon. */
bool revival_is_wanted(int home);
/* Starts one if the home wants a daemon and has none. A daemon that cannot start, as on a damaged
 * store, is tried ever more rarely. */
void revival_attempt(int home, Revival *revival);
/* Goes on with attempts until a daemon has removed the open file, or none is wanted. */
void revival_await_removal(int home, int file);
