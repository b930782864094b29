#pragma once

/* $BRIM_HOME, the private folder that holds all state. Everything in it is reached through one
 * descriptor, so its path can be longer than a socket's or SQLite's limit. */

#include <stdint.h>

#include "base/error.h"

typedef struct Home Home;

#define HOME_SOCKET "socket"
#define HOME_STORE "store.db"
#define HOME_ACCOUNTING "accounting.db"
#define HOME_WATCHED "watched.db"
#define HOME_NODE "node.csv"
#define HOME_SLURM "slurm.db"
#define HOME_KUBE "kube.db"
#define HOME_MODEL "usage.model"
#define HOME_REPORTED_MODEL "reported.model"
#define HOME_TOKEN "token"
#define HOME_EXTENDER_TOKEN "extender-token"
#define HOME_WARNED "warned"
#define HOME_SLOTS "slots"
#define HOME_SILENT "silent" /* there while the daemon does not answer `brim exec` */
#define HOME_LOG "daemon.log"

typedef enum {
    FILE_OUTPUT,
    FILE_ERRORS,
    FILE_RECORD,
    FILE_SENT, /* output that is in a pipe, and has yet to be read there */
    JOB_FILES,
} JobFile;

/* Opens the home that the environment names, and makes it if need be. */
Home *home_open(GError **error);
void home_destroy(Home *home);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Home, home_destroy)

const char *home_path(const Home *home);
/* A short path to an entry, good within this process. */
char *home_short_path(const Home *home, const char *name);
/* Whether other machines may share its file system. */
bool home_is_remote(const Home *home);
/* A client calls this once it has reached a daemon, so that home_is_gone can notice an emptied
 * home. */
void home_note_daemon(Home *home);
/* For a client: whether the home has been moved or removed, or emptied since home_note_daemon. */
bool home_is_gone(const Home *home);
/* For the daemon: whether the home's files are gone. A home that was only moved still works. */
bool home_is_emptied(const Home *home);
/* The variables of this process that a daemon needs. The rest may hold secrets, which would outlive
 * their job in the daemon's own environment. */
char **home_daemon_environment(const Home *home);

/* Takes the daemon's lock until the process ends. If another process has it, returns false with no
 * error. */
bool home_lock(Home *home, GError **error);
/* The same for the locks of `brim slurm` and `brim kube`. A Home can hold only one of the three. */
bool home_lock_slurm(Home *home, GError **error);
bool home_lock_kube(Home *home, GError **error);
bool home_is_locked(const Home *home);
/* Says whether spawners and supervisors are to start a daemon when they find none. */
bool home_want_daemon(const Home *home, bool is_wanted);

int home_open_job_file(const Home *home, int64_t job, JobFile file, int flags);
bool home_has_job_file(const Home *home, int64_t job, JobFile file);
void home_rename_job_file(const Home *home, int64_t job, JobFile from, JobFile to);
void home_remove_job_file(const Home *home, int64_t job, JobFile file);
char *home_job_path(const Home *home, int64_t job, JobFile file);
