#include "store/schema.h"

/* Columns are named after the fields in model/. Lists of words are blobs, each word ended by NUL.
 * A job's state is a JobState: 0 queued, 1 running, 2 done, 3 failed, 4 cancelled, 5 lost. */
static const char version_1[] =
    "CREATE TABLE switches (name TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;"

    "CREATE TABLE environments ("
    " id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE, variables BLOB NOT NULL) STRICT;"

    "CREATE TABLE batches ("
    " id INTEGER PRIMARY KEY AUTOINCREMENT, token TEXT UNIQUE, submitted REAL, name TEXT,"
    " attached INTEGER, client_pid INTEGER, client_start INTEGER, list INTEGER, resumed INTEGER,"
    " environment INTEGER, directory TEXT, umask INTEGER, nice INTEGER, affinity TEXT,"
    " rlimits BLOB, risk REAL, margin REAL, leave_cpus REAL, leave_mem REAL, max_jobs INTEGER,"
    " cpus REAL, memory REAL, time_limit REAL, resources BLOB, after_jobs BLOB,"
    " priority INTEGER, background INTEGER, retries INTEGER, halt_after INTEGER,"
    " halt_now INTEGER) STRICT;"
    "CREATE INDEX batches_by_environment ON batches (environment);"
    "CREATE INDEX batches_by_list ON batches (list) WHERE attached;"

    "CREATE TABLE jobs ("
    " id INTEGER PRIMARY KEY AUTOINCREMENT, batch INTEGER, number INTEGER, argv BLOB,"
    " like_exact INTEGER, like_settings INTEGER, like_shape INTEGER, like_program INTEGER,"
    " sizes BLOB, program TEXT, lane INTEGER NOT NULL, priority INTEGER NOT NULL,"
    " state INTEGER NOT NULL, blocked INTEGER NOT NULL, paused INTEGER NOT NULL,"
    " reported INTEGER, logged INTEGER, cancelling INTEGER, tries INTEGER, boot TEXT, units BLOB,"
    " started REAL, ended REAL, exit INTEGER, signal INTEGER, reason TEXT, cpu_time REAL,"
    " cores REAL, peak_memory REAL, output_bytes INTEGER) STRICT;"
    "CREATE INDEX jobs_by_batch ON jobs (batch);"
    "CREATE INDEX jobs_unfinished ON jobs (id) WHERE state < 2;"
    "CREATE INDEX jobs_ready ON jobs (lane, priority DESC, id)"
    " WHERE state = 0 AND paused = 0 AND blocked = 0;"

    /* A row goes when the job that is needed succeeds. */
    "CREATE TABLE dependencies (needs INTEGER, job INTEGER, PRIMARY KEY (needs, job))"
    " STRICT, WITHOUT ROWID;"
    "CREATE INDEX dependencies_by_job ON dependencies (job);"

    "CREATE TABLE runs ("
    " id INTEGER PRIMARY KEY, batch INTEGER, like_exact INTEGER, like_settings INTEGER,"
    " like_shape INTEGER, like_program INTEGER, sizes BLOB, program TEXT, outcome INTEGER,"
    " ended REAL, cpu_time REAL, peak_memory REAL, disk_bytes REAL, seconds REAL,"
    " bin_seconds REAL, core_seconds BLOB) STRICT;"
    "CREATE INDEX runs_exact ON runs (like_exact);"
    "CREATE INDEX runs_settings ON runs (like_settings);"
    "CREATE INDEX runs_shape ON runs (like_shape);"
    "CREATE INDEX runs_program ON runs (like_program);"

    "CREATE TABLE crowding ("
    " likeness INTEGER, like_key INTEGER, updated REAL, levels BLOB,"
    " PRIMARY KEY (likeness, like_key)) STRICT, WITHOUT ROWID;";

const char *const schema_migrations[STORE_VERSION] = {version_1};
