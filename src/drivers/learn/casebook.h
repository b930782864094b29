#pragma once

/* The accounting store and its learner, with the jobs that were last looked up kept in memory. */

#include "core/runtime/learner.h"
#include "drivers/learn/import.h"
#include "io/host/home.h"

typedef struct Casebook Casebook;

/* Some jobs, in order of their ends. */
typedef struct {
    JobLog *log;
    GArray *finished_jobs;
    int64_t most;
} Cases;

Casebook *casebook_new(const Home *home);
void casebook_destroy(Casebook *book);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Casebook, casebook_destroy)

/* Catches up with what others have written. What the next four give lasts until it is called
 * again. */
bool casebook_refresh(Casebook *book, GError **error);
/* NULL while nothing has been imported. */
Store *casebook_store(const Casebook *book);
const Learner *casebook_learner(const Casebook *book);
double casebook_last_submission(const Casebook *book);
/* As store_logged_like, but none for no user and no name. */
const Cases *casebook_like(Casebook *book, const char *user, const char *name, int64_t most);
/* Hands over any failure to read. */
bool casebook_check(Casebook *book, GError **error);

/* Stores all of the jobs or none, durably, and learns from the new ones. It sorts them. */
bool casebook_add(Casebook *book, JobLog *ended, Imported *imported, GError **error);
