#pragma once

/* The daemon's hold on one running job. */

#include "host/home.h"
#include "host/spawner.h"
#include "model/batch.h"

typedef struct Supervised Supervised;

typedef struct {
    Spawner *spawner;
    const char *cgroup_parent; /* NULL for none */
    int64_t job;
    const Batch *batch;
    const char *const *argv;
    const char *const *environment;
} Start;

/* Writes a blank record, which says that the job has not run. It comes before the store is told
 * that the job runs, so that a crash at any point leaves no doubt. */
Supervised *supervised_prepare(const Home *home, int64_t job, GError **error);
bool supervised_start(Supervised *supervised, const Start *start, GError **error);
/* Takes over a job of an earlier daemon. NULL if it has no record. */
Supervised *supervised_adopt(const Home *home, int64_t job, bool same_boot);
/* Lets go, and leaves the job running. */
void supervised_destroy(Supervised *supervised);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Supervised, supervised_destroy)

/* A descriptor that gets readable when the process ends, or -1 if nothing runs any more. */
int supervised_fd(const Supervised *supervised);
/* The supervisor, or the command itself if its supervisor was killed. */
int supervised_pid(const Supervised *supervised);
bool supervised_has_ended(const Supervised *supervised);
/* Call when the descriptor is readable. False means that there is a new one to wait for. */
bool supervised_collect(Supervised *supervised);
const Record *supervised_record(const Supervised *supervised);
void supervised_order(Supervised *supervised, Order order);
/* Stands in for a supervisor that was killed: ends the job once it has run this many seconds. */
void supervised_keep_limit(Supervised *supervised, double limit);
