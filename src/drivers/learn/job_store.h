#pragma once

/* A JobHistory that is backed by the accounting store, and reads each user's jobs when needed. */

#include "core/runtime/job_history.h"
#include "drivers/learn/import.h"
#include "io/host/home.h"

/* Callers may read the first three members. */
typedef struct {
    Store *store; /* NULL while nothing has been imported */
    JobHistory *history;
    double last_submission;

    const Home *home;
    GHashTable *logs; /* the JobLog behind each user of the history that is up to date */
    int64_t revision;
    bool can_write;
    bool is_stale;
} JobStore;

JobStore *job_store_new(const Home *home);
void job_store_destroy(JobStore *jobs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobStore, job_store_destroy)

/* Catches up with what others have written. */
bool job_store_refresh(JobStore *jobs, GError **error);
/* Reads the latest jobs of a user into the history, and sets key to the user that it has them
 * under. If user is NULL, they are anyone's jobs of that name. The log lasts until a refresh or an
 * add. */
const JobLog *job_store_load(JobStore *jobs, const char *user, const char *name, int64_t *key);
/* Hands over any failure to read. */
bool job_store_check(JobStore *jobs, GError **error);

/* Stores all of the jobs or none, durably, and learns from the new ones. It sorts them. */
bool job_store_add(JobStore *jobs, JobLog *ended, Imported *imported, GError **error);
