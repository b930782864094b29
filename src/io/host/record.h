#pragma once

/* What passes between the daemon and a job's supervisor. A supervisor can outlive an upgrade, so
 * Order never changes and Record only grows at its end. A launch is read by the same version. */

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/resource.h>
#include <unistd.h>

#include "io/host/priority.h"

/* The supervisor's descriptors. Its standard three are the job's input and its output files. */
enum {
    LAUNCH_FD =
        3,     /* a Launch, then NUL-ended strings: directory, cgroup, output, argv, environment */
    RECORD_FD, /* a Record, locked until the supervisor has written its last */
    JOB_FDS,   /* those so far are each job's own */
    REPORT_FD = JOB_FDS, /* a socket for Reports to the daemon that started the job */
    PROC_FD,             /* the daemon's /proc, so that both mean the same by a PID */
    HANDED_FDS,
    HOME_FD = HANDED_FDS, /* the spawner's, which each supervisor keeps */
};

typedef struct {
    uint32_t arguments;
    uint32_t variables;
    uint32_t umask;
    int32_t nice;
    Priority priority;
    bool background;
    bool keeps_session;   /* of the spawner, and else it gets one of its own */
    bool has_two_outputs; /* else standard error joins standard output */
    double limit;         /* seconds, or NAN */
    double disk_patience; /* seconds that its output may wait for room */
    int64_t boot;         /* for the record */
    /* Unless empty, the output files do not exist yet, and get these paths below the home. */
    char output_paths[2][48];
    cpu_set_t cpus;
    struct rlimit rlimits[RLIM_NLIMITS];
    uint32_t rlimit_count;
} Launch;

/* Sent as the value of SIGRTMIN, which keeps orders in sequence. */
typedef enum {
    ORDER_PAUSE = 1,
    ORDER_RESUME,
    ORDER_END, /* SIGTERM, and SIGKILL after END_GRACE_SECONDS */
    ORDER_KILL,
} Order;

/* The time between SIGTERM and SIGKILL. A judgement: enough to clean up, and short enough to wait
 * for. */
#define END_GRACE_SECONDS 5

typedef enum {
    RECORD_BLANK, /* the command has certainly not run */
    RECORD_STARTED,
    RECORD_ENDED,
} RecordStage;

typedef enum {
    TROUBLE_NONE,
    TROUBLE_DIRECTORY,
    TROUBLE_EXEC,
    TROUBLE_TIME_LIMIT,
    TROUBLE_ENDED_BY_ORDER,
    TROUBLE_OUTPUT,      /* not all of it could be stored */
    TROUBLE_OUTPUT_FILE, /* the file of `submit -o` could not be opened */
} Trouble;

typedef struct {
    int32_t stage;
    int32_t supervisor;
    int32_t command;
    int32_t status; /* from wait(2) */
    int32_t trouble;
    int32_t trouble_errno;
    int64_t command_start;
    double started; /* Unix time */
    double ended;
    double seconds; /* without pauses */
    double cpu_time;
    double supervisor_cpu_time;
    double main_run; /* the command's first thread, for jobs too short to be sampled */
    double main_wait;
    double peak_memory; /* of the largest single process */
    double disk_bytes;
    int64_t output_bytes;
    double began;     /* on the steady clock, moved on by every pause */
    double paused_at; /* likewise; NAN while it runs */

    /* The first version ends here, so these read as 0 in its records. */
    int32_t version;
    int32_t waits_for_room; /* its output waits, because the disk is full */
    uint64_t tag;           /* in its environment, to know its processes by */
    uint64_t pipes[2];      /* the inodes that its output goes through */

    /* The second version ends here. */
    int64_t boot;           /* a hash of the boot in which it began */
    int64_t job;            /* whose it is, since a file may serve several in turn */
    int32_t shares_session; /* with its caller. Else it has its supervisor's own */
    int32_t session;
} Record;

/* A supervisor sends one when the record has its PID, and a last one. The daemon answers the last
 * with a byte, which shows that it has outlived the job. The JOB_FDS of a further job may come with
 * that byte. Such a job gets only a last report. */
typedef struct {
    Record record;
    double cpu_time; /* of the supervisor and all its jobs */
    bool is_last;
    bool takes_more; /* nothing is left of the job, so the supervisor can serve another */
} Report;

#define RECORD_VERSION 3
#define RECORD_FIRST_BYTES offsetof(Record, version)
#define RECORD_TAG_VARIABLE "BRIM_JOB_TAG"
#define RECORD_TAG_FORMAT "%016" PRIx64

/* The session of the job's processes that have not detached themselves. */
static inline int record_session(const Record *record)
{
    return record->shares_session ? record->session : record->supervisor;
}

/* How long it has run, without pauses. */
static inline double record_seconds(const Record *record, double now)
{
    return (isnan(record->paused_at) ? now : record->paused_at) - record->began;
}

static inline void record_pause(Record *record, bool paused, double now)
{
    record->began = now - record_seconds(record, now);
    record->paused_at = paused ? now : NAN;
}

static inline bool record_write(const Record *record, int fd)
{
    errno = ENOSPC; /* a short write sets none */
    return pwrite(fd, record, sizeof *record, 0) == (ssize_t)sizeof *record;
}

static inline bool record_read(Record *record, int fd)
{
    *record = (Record){0};
    return pread(fd, record, sizeof *record, 0) >= (ssize_t)RECORD_FIRST_BYTES;
}

/* A job's cgroup, below its caller's, by the PID of its supervisor. */
#define JOB_CGROUP_PREFIX "brim-job-"
#define JOB_CGROUP_FORMAT JOB_CGROUP_PREFIX "%d"
