#pragma once

/* A job whose supervisor was killed. It still does the user's work and holds its share, so the
 * daemon stores its output and passes signals on to it. Its processes no longer form a tree: they
 * are known by the job's tag, cgroup and session, by having been seen in it, and by descent. */

#include <glib.h>

#include "io/host/record.h"

typedef struct Orphan Orphan;

/* Takes over the output files, of which the second may be -1. seen has each Thread that the job had
 * a moment ago, or is NULL. */
Orphan *orphan_new(const Record *record, const int files[static 2], const GArray *seen);
void orphan_destroy(Orphan *orphan);

/* Gets readable when orphan_goes_on has something to do. */
int orphan_fd(const Orphan *orphan);
/* Stores its output. False once the job is over. */
bool orphan_goes_on(Orphan *orphan);
/* The command, or after its end another of its processes. */
int orphan_pid(const Orphan *orphan);
/* Sends it to all of its processes. After SIGKILL it goes on until the detached ones have ended
 * too. */
void orphan_signal(Orphan *orphan, int signal);
