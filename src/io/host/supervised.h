#pragma once

/* The daemon's handle for one running job. It never waits for a spawner or a supervisor. */

#include "base/batch.h"
#include "base/surroundings.h"
#include "io/host/home.h"
#include "io/host/record.h"

typedef struct Supervised Supervised;

typedef struct {
    int spawner;               /* its socket */
    int proc;                  /* an open /proc */
    int64_t boot;              /* as a Record has it */
    const char *cgroup_parent; /* NULL for none */
    const Batch *batch;
    const Surroundings *surroundings; /* of the batch */
    const char *output;               /* as a Job has it */
    const char *const *argv;
    const char *const *environment;
    int input;      /* if above 0, its standard input in place of its batch's */
    bool is_brief;  /* a run's job that is expected to end at once, on its first try */
    bool gives_way; /* it is nicer than its batch */
} Start;

/* Writes a blank record, which says that the job has not run. It comes before the job starts
 * and before the store is told, so that a crash at any point leaves no doubt. */
Supervised *supervised_prepare(const Home *home, int64_t job, GError **error);
/* False if the job certainly has not started. If the spawner cannot start it, supervised_collect
 * finds the record still blank. */
bool supervised_start(Supervised *supervised, const Start *start, GError **error);
/* Takes over a job that an earlier daemon started in this boot, and may have told to end. */
Supervised *supervised_adopt(const Home *home, int64_t job, bool is_ending);
/* The same for one of an earlier boot, of which only the record is left. */
Supervised *supervised_recall(const Home *home, int64_t job);
/* Frees the handle, and leaves the job running. */
void supervised_destroy(Supervised *supervised);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Supervised, supervised_destroy)

/* Returns a descriptor that becomes readable when the job's state changes, or -1 if nothing runs
 * any more. */
int supervised_fd(const Supervised *supervised);
/* Call it when that descriptor is readable. False means that the job still runs, and the descriptor
 * may have changed. seen has each Thread that the job had a moment ago. */
bool supervised_collect(Supervised *supervised, const GArray *seen);
/* The supervisor, or the command itself if its supervisor was killed; 0 while it starts. */
int supervised_pid(const Supervised *supervised);
/* Whether there are processes to measure. */
bool supervised_is_running(const Supervised *supervised);
const Record *supervised_record(const Supervised *supervised);
/* Whether the job is held because the disk is too full for its output. */
bool supervised_waits_for_room(const Supervised *supervised);
void supervised_order(Supervised *supervised, Order order);
/* Stands in for a supervisor that was killed: ends the job once it has run this many seconds. */
void supervised_keep_limit(Supervised *supervised, double limit);
