#include "io/store/schema.h"

#include <glib.h>

#define MODELS_TABLE "CREATE TABLE models (name TEXT PRIMARY KEY, weights BLOB) STRICT;"
#define RUN_COLUMNS                                                                                \
    "batch INTEGER, like_exact INTEGER, like_settings INTEGER, like_shape INTEGER,"                \
    " like_program INTEGER, sizes BLOB, program TEXT, outcome INTEGER, ended REAL, request REAL,"  \
    " cpu_time REAL, peak_memory REAL, disk_bytes REAL, seconds REAL, bin_seconds REAL,"           \
    " core_seconds BLOB"

/* Columns are named after the fields in base/. Lists of words are blobs, each word ended by NUL.
 * A job's state is a JobState: 0 queued, 1 running, 2 done, 3 failed, 4 cancelled, 5 lost. */
static const char queue_1[] =
    "CREATE TABLE switches (name TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;"

    "CREATE TABLE environments ("
    " id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE, variables BLOB NOT NULL) STRICT;"

    "CREATE TABLE batches ("
    " id INTEGER PRIMARY KEY AUTOINCREMENT, token TEXT UNIQUE, submitted REAL, name TEXT,"
    " attached INTEGER, client_pid INTEGER, client_start INTEGER, list INTEGER, resumed INTEGER,"
    " environment INTEGER, directory TEXT, umask INTEGER, nice INTEGER, policy INTEGER,"
    " io_priority INTEGER, affinity TEXT, rlimits BLOB, risk REAL, margin REAL, leave_cpus REAL,"
    " leave_mem REAL, max_jobs INTEGER,"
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
    " reported INTEGER, logged INTEGER, cancelling INTEGER, request INTEGER, tries INTEGER,"
    " boot TEXT, units BLOB, started REAL, ended REAL, exit INTEGER, signal INTEGER, reason TEXT,"
    " cpu_time REAL, cores REAL, peak_memory REAL, energy REAL, energy_basis TEXT,"
    " output_bytes INTEGER) STRICT;"
    "CREATE INDEX jobs_by_batch ON jobs (batch);"
    "CREATE INDEX jobs_unfinished ON jobs (id) WHERE state < 2;"
    "CREATE INDEX jobs_submitted ON jobs (id) WHERE state < 2 AND lane < 0;"
    "CREATE INDEX jobs_ready ON jobs (lane, priority DESC, id)"
    " WHERE state = 0 AND paused = 0 AND blocked = 0;"

    /* A row goes when the job that is needed succeeds. */
    "CREATE TABLE dependencies (needs INTEGER, job INTEGER, PRIMARY KEY (needs, job))"
    " STRICT, WITHOUT ROWID;"
    "CREATE INDEX dependencies_by_job ON dependencies (job);"

    "CREATE TABLE runs ("
    " id INTEGER PRIMARY KEY, " RUN_COLUMNS ") STRICT;"
    "CREATE INDEX runs_exact ON runs (like_exact);"
    "CREATE INDEX runs_settings ON runs (like_settings);"
    "CREATE INDEX runs_shape ON runs (like_shape);"
    "CREATE INDEX runs_program ON runs (like_program);"

    "CREATE TABLE crowding ("
    " likeness INTEGER, like_key INTEGER, updated REAL, levels BLOB,"
    " PRIMARY KEY (likeness, like_key)) STRICT, WITHOUT ROWID;"

    MODELS_TABLE;

#define COUNT_JOB(change, state)                                                                   \
    " UPDATE job_counts SET jobs = jobs " change " WHERE state = min(" state ", 5);"

static const char queue_2[] =
    "CREATE TABLE surroundings ("
    " key INTEGER PRIMARY KEY, group_ids TEXT, hard_limits BLOB, nice INTEGER, is_idle INTEGER,"
    " cgroup TEXT, confinement TEXT, namespaces TEXT, boot TEXT, limited_by BLOB) STRICT;"
    "ALTER TABLE batches ADD surroundings INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE batches ADD has_input INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE batches ADD in_order INTEGER NOT NULL DEFAULT 1;"
    "ALTER TABLE crowding ADD ramp BLOB; UPDATE crowding SET ramp = zeroblob(136);"
    "ALTER TABLE batches ADD joblog INTEGER NOT NULL DEFAULT 0;"
    "CREATE INDEX batches_by_joblog ON batches (joblog) WHERE joblog <> 0;"

    "ALTER TABLE batches ADD after_any BLOB;"
    "ALTER TABLE batches ADD not_before REAL NOT NULL DEFAULT 0;"
    "ALTER TABLE batches ADD delay REAL NOT NULL DEFAULT 0;"
    "ALTER TABLE batches ADD group_name TEXT;"
    "ALTER TABLE batches ADD hook BLOB;"
    "ALTER TABLE batches ADD job_hook BLOB;"
    "ALTER TABLE batches ADD is_exact INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE batches ADD is_array INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE batches ADD is_open INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE batches ADD is_hooked INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE batches ADD has_marks INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE batches ADD is_exec INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE jobs ADD is_exec INTEGER NOT NULL DEFAULT 0; ALTER TABLE jobs ADD directory TEXT;"
    "CREATE INDEX runs_of_execs ON runs (id) WHERE batch < 0;"
    "CREATE INDEX runs_of_jobs ON runs (id) WHERE batch >= 0;"
    "ALTER TABLE jobs ADD variables BLOB; ALTER TABLE jobs ADD output TEXT;"
    "ALTER TABLE jobs ADD slot INTEGER NOT NULL DEFAULT 0;"
    /* A need below 0 is a batch. With any_end, its row also goes when it fails. */
    "ALTER TABLE dependencies ADD any_end INTEGER NOT NULL DEFAULT 0;"
    "CREATE TABLE named_groups ("
    " name TEXT PRIMARY KEY, max_jobs INTEGER NOT NULL, flow INTEGER NOT NULL) STRICT;"

    "ALTER TABLE batches ADD max_nodes INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE batches ADD slurm_options BLOB;"
    "ALTER TABLE batches ADD node_cores REAL;"
    "ALTER TABLE batches ADD node_memory REAL;"
    "ALTER TABLE batches ADD node_seconds REAL;"
    "ALTER TABLE batches ADD node_gpus REAL;"
    "ALTER TABLE batches ADD nodes BLOB;"
    "ALTER TABLE batches ADD nodes_end REAL;"
    "ALTER TABLE batches ADD cluster_file TEXT;"
    "ALTER TABLE batches ADD energy_weight REAL;"
    "ALTER TABLE batches ADD has_cores INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE batches ADD has_memory INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE batches ADD has_time INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE batches ADD has_gpus INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE jobs ADD node TEXT;"

    "ALTER TABLE jobs ADD log_bytes INTEGER NOT NULL DEFAULT 0;"
    "UPDATE jobs SET log_bytes = output_bytes WHERE logged AND output_bytes > 0;"
    "UPDATE jobs SET sizes = rounded_sizes(sizes) WHERE state < 2 OR lane < 0;"

    "ALTER TABLE jobs ADD rank INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE jobs ADD retry_at REAL NOT NULL DEFAULT 0;"
    "DROP INDEX jobs_ready;"
    "CREATE INDEX jobs_ready ON jobs (lane, retry_at, priority DESC, rank DESC, id)"
    " WHERE state = 0 AND paused = 0 AND blocked = 0;"

    /* With these, no request has to read every job. */
    "DROP INDEX jobs_by_batch; DROP INDEX jobs_unfinished; DROP INDEX jobs_submitted;"
    "CREATE INDEX jobs_by_batch ON jobs (batch, state);"
    "CREATE INDEX jobs_unfinished ON jobs (id, state, priority, lane) WHERE state < 2;"
    "CREATE INDEX jobs_submitted ON jobs (blocked, lane) WHERE state < 2 AND lane < 0;"
    "CREATE INDEX jobs_paused ON jobs (id) WHERE state < 2 AND paused;"
    "CREATE INDEX jobs_unreported ON jobs (id) WHERE state IN (3, 5) AND lane < 0 AND NOT reported;"
    "CREATE INDEX jobs_logged ON jobs (log_bytes DESC) WHERE log_bytes > 0;"

    /* A REPLACE fires no trigger for the row that it deletes, so the first of these looks. */
    "CREATE TABLE job_counts (state INTEGER PRIMARY KEY, jobs INTEGER NOT NULL) STRICT;"
    "INSERT INTO job_counts VALUES (0, 0), (1, 0), (2, 0), (3, 0), (4, 0), (5, 0);"
    "REPLACE INTO job_counts SELECT min(state, 5), count(*) FROM jobs WHERE state >= 0 GROUP BY 1;"
    "CREATE TRIGGER job_saved BEFORE INSERT ON jobs BEGIN" COUNT_JOB(
        "- 1", "(SELECT state FROM jobs WHERE id = NEW.id)")
        COUNT_JOB(
            "+ 1",
            "NEW.state") " END;"
                         "CREATE TRIGGER job_changed AFTER UPDATE OF state ON jobs BEGIN" COUNT_JOB(
                             "- 1", "OLD.state")
                             COUNT_JOB(
                                 "+ 1",
                                 "NEW.state") " END;"
                                              "CREATE TRIGGER job_removed AFTER DELETE ON jobs "
                                              "BEGIN" COUNT_JOB(
                                                  "- 1",
                                                  "OLD.state") " END;"

                                                               "CREATE TABLE unsettled ("
                                                               " job INTEGER PRIMARY KEY, state "
                                                               "INTEGER, has_run INTEGER, "
                                                               "after_job INTEGER) STRICT;"

                                                               "ALTER TABLE runs ADD tasks REAL;"
                                                               "UPDATE runs SET sizes = "
                                                               "rounded_sizes(sizes);";

static const char accounting_1[] =
    "CREATE TABLE logged ("
    " job TEXT NOT NULL, user TEXT NOT NULL, name TEXT NOT NULL, queue TEXT NOT NULL,"
    " submit REAL NOT NULL, start REAL, run REAL NOT NULL, time_limit REAL, cpus REAL,"
    " cpu_time REAL, memory REAL, memory_request REAL, failed INTEGER, is_local INTEGER,"
    " is_command INTEGER, ended REAL AS (max(submit, ifnull(start, submit)) + run),"
    " UNIQUE (submit, job, run)) STRICT;"
    "CREATE INDEX logged_by_user ON logged (user, ended);"
    "CREATE INDEX logged_by_name ON logged (name, ended);"

    /* The row named '' is the whole machine. */
    "CREATE TABLE queues ("
    " name TEXT PRIMARY KEY, processors REAL, first_arrival REAL, last_arrival REAL,"
    " arrivals REAL, cpus REAL, ended REAL, seconds REAL) STRICT;"

    "CREATE TABLE timings ("
    " like_exact INTEGER, like_settings INTEGER, like_shape INTEGER, like_program INTEGER,"
    " sizes BLOB, program TEXT, ended REAL, seconds REAL, is_cut INTEGER) STRICT;"
    "CREATE INDEX timings_exact ON timings (like_exact, ended);"
    "CREATE INDEX timings_settings ON timings (like_settings, ended);"
    "CREATE INDEX timings_shape ON timings (like_shape, ended);"
    "CREATE INDEX timings_program ON timings (like_program, ended);"

    MODELS_TABLE;

/* The tasks of an array may have the same id, submit time and run time. */
static const char accounting_2[] =
    "ALTER TABLE logged RENAME TO logged_1;"
    "CREATE TABLE logged ("
    " job TEXT NOT NULL, user TEXT NOT NULL, name TEXT NOT NULL, queue TEXT NOT NULL,"
    " submit REAL NOT NULL, start REAL, run REAL NOT NULL, time_limit REAL, cpus REAL,"
    " cpu_time REAL, memory REAL, memory_request REAL, failed INTEGER, is_local INTEGER,"
    " is_command INTEGER, ended REAL AS (max(submit, ifnull(start, submit)) + run)) STRICT;"
    "INSERT INTO logged SELECT job, user, name, queue, submit, start, run, time_limit, cpus,"
    " cpu_time, memory, memory_request, failed, is_local, is_command FROM logged_1 ORDER BY rowid;"
    "DROP TABLE logged_1;"
    "CREATE INDEX logged_by_submit ON logged (submit, job, run, start);"
    "CREATE INDEX logged_by_user ON logged (user, ended);"
    "CREATE INDEX logged_by_name ON logged (name, ended);";

/* A job that failed at its limit counts as timed out, as it does when a log is read. */
static const char accounting_4[] =
    "ALTER TABLE logged ADD account TEXT NOT NULL DEFAULT '';"
    "ALTER TABLE logged ADD comment TEXT NOT NULL DEFAULT '';"
    "ALTER TABLE logged ADD cpus_request REAL;"
    "ALTER TABLE logged ADD nodes REAL;"
    "ALTER TABLE logged ADD input_bytes REAL;"
    "ALTER TABLE logged ADD gpus REAL;"
    "ALTER TABLE logged ADD gpu_use REAL;"
    "ALTER TABLE logged ADD workflow INTEGER DEFAULT 0;"
    "ALTER TABLE logged ADD is_out_of_memory INTEGER DEFAULT 0;"
    "ALTER TABLE logged ADD is_timed_out INTEGER DEFAULT 0;"
    "ALTER TABLE logged ADD may_count_cache INTEGER DEFAULT 0;"
    "UPDATE logged SET is_timed_out = 1 WHERE failed AND run >= time_limit;";

/* Arguments are there as hashes, and for the user's own processes also as program and sizes. */
static const char watched_1[] =
    "CREATE TABLE rules (watching INTEGER, interval REAL, min_cpu REAL, min_use REAL) STRICT;"

    "CREATE TABLE watched ("
    " id INTEGER PRIMARY KEY, " RUN_COLUMNS ", user INTEGER, name TEXT, arguments INTEGER,"
    " started REAL, memory BLOB, offset_miss REAL) STRICT;"
    "CREATE INDEX watched_by_name ON watched (user, name);"
    "CREATE INDEX watched_by_program ON watched (user, name, like_program);"

    MODELS_TABLE;

/* A change's kind is a ChangeKind, and its state a ChangeState: below 3 it is open, and 3 is
 * advice. */
static const char slurm_1[] =
    "CREATE TABLE changes ("
    " id INTEGER PRIMARY KEY, time REAL NOT NULL, kind INTEGER NOT NULL CHECK (kind BETWEEN 0 AND "
    "3),"
    " state INTEGER NOT NULL CHECK (state BETWEEN 0 AND 7), target TEXT NOT NULL, old TEXT NOT "
    "NULL,"
    " new TEXT NOT NULL, reason TEXT NOT NULL) STRICT;"
    "CREATE INDEX changes_open ON changes (id) WHERE state < 3;"
    "CREATE UNIQUE INDEX changes_advised ON changes (kind, target) WHERE state = 3;"

    "CREATE TABLE scoreboard ("
    " since REAL, cycled REAL, read_until REAL, jobs REAL, accuracy REAL, in_range REAL,"
    " limited_jobs REAL, limit_accuracy REAL, shared_steps REAL, overloaded_steps REAL,"
    " risk REAL) STRICT;"

    "CREATE TABLE nodes ("
    " name TEXT, state TEXT, cpus REAL, allocated REAL, used REAL, jobs INTEGER,"
    " extra_jobs INTEGER, weight REAL) STRICT;";

/* Allows head starts. SQLite cannot alter a check. */
static const char slurm_2[] =
    "ALTER TABLE changes RENAME TO old_changes;"
    "CREATE TABLE changes ("
    " id INTEGER PRIMARY KEY, time REAL NOT NULL,"
    " kind INTEGER NOT NULL CHECK (kind BETWEEN 0 AND 4),"
    " state INTEGER NOT NULL CHECK (state BETWEEN 0 AND 7), target TEXT NOT NULL,"
    " old TEXT NOT NULL, new TEXT NOT NULL, reason TEXT NOT NULL) STRICT;"
    "INSERT INTO changes SELECT * FROM old_changes;"
    "DROP TABLE old_changes;"
    "CREATE INDEX changes_open ON changes (id) WHERE state < 3;"
    "CREATE UNIQUE INDEX changes_advised ON changes (kind, target) WHERE state = 3;";

/* A change's kind is a KubeChangeKind. */
static const char kube_1[] =
    "CREATE TABLE changes ("
    " id INTEGER PRIMARY KEY, time REAL NOT NULL,"
    " kind INTEGER NOT NULL CHECK (kind BETWEEN 0 AND 2),"
    " state INTEGER NOT NULL CHECK (state BETWEEN 0 AND 7), target TEXT NOT NULL,"
    " old TEXT NOT NULL, new TEXT NOT NULL, reason TEXT NOT NULL) STRICT;"

    "CREATE TABLE summary ("
    " seen REAL, sampled REAL, interval REAL, risk REAL, waiting_pods INTEGER, passed INTEGER,"
    " refused INTEGER, unknown_callers INTEGER, writes INTEGER, failed_writes INTEGER,"
    " judged INTEGER, violated INTEGER, mode TEXT) STRICT;"

    "CREATE TABLE nodes ("
    " name TEXT, allocatable REAL, requested REAL, used REAL, peak REAL, offer REAL,"
    " published REAL, batch_requested REAL, batch_used REAL, pods INTEGER, batch_pods INTEGER,"
    " warming_pods INTEGER, stale INTEGER) STRICT;"

    MODELS_TABLE;

static const char *const kube_migrations[] = {kube_1};
static const char *const slurm_migrations[] = {slurm_1, slurm_2};
static const char *const watched_migrations[] = {watched_1,
                                                 "UPDATE watched SET sizes = rounded_sizes(sizes)"};
static const char *const queue_migrations[] = {queue_1, queue_2};
static const char *const accounting_migrations[] = {
    accounting_1, accounting_2, "UPDATE timings SET sizes = rounded_sizes(sizes)", accounting_4};

const Schema *schema_of(StoreKind kind)
{
    static const Schema schemas[] = {
        /* "brim", "brac", "brwa", "brsl" and "brku" */
        [STORE_QUEUE] = {0x6272696d, G_N_ELEMENTS(queue_migrations), queue_migrations},
        [STORE_ACCOUNTING] = {0x62726163, G_N_ELEMENTS(accounting_migrations),
                              accounting_migrations},
        [STORE_WATCHED] = {0x62727761, G_N_ELEMENTS(watched_migrations), watched_migrations},
        [STORE_SLURM] = {0x6272736c, G_N_ELEMENTS(slurm_migrations), slurm_migrations},
        [STORE_KUBE] = {0x62726b75, G_N_ELEMENTS(kube_migrations), kube_migrations},
    };
    return &schemas[kind];
}
