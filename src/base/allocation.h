#pragma once

/* What passes between the daemon, a batch's broker and the workers on Slurm's nodes.
 *
 *   daemon -> broker   "batch" first; then "ask", "release", "pace", "start" and "order"
 *   broker -> daemon   first "state" for each allocation, "has" for each job, and "synced";
 *                      then "state", "report" and "end"
 *   broker -> worker   "batch" first; then "pace", "start", "order" and "release"
 *   worker -> broker   "state" first; then "report", "output" and "end"
 *
 * Each "start" gets one "end", which may come after the end of its allocation. */

#include <stdbool.h>
#include <stdint.h>

#include "base/fields.h"

/* A judgement: each node takes one srun on the machine where brim runs. */
#define ALLOCATIONS_MOST 2000
/* The one counted resource that each node has for itself, and the variable that names its units. */
#define RESOURCE_GPU "gpu"
#define GPU_VARIABLE "CUDA_VISIBLE_DEVICES"

/* Seconds for which an allocation may have no job. The daemon goes by the first, the broker by the
 * second and the worker by the third, so each stands in for the one before. They are a judgement:
 * a gap in the input should not cost a wait in Slurm's queue, and none may idle for a minute. */
#define IDLE_SECONDS_DAEMON 20
#define IDLE_SECONDS_BROKER 30
#define IDLE_SECONDS_WORKER 40
/* The line that a worker prints before its messages, since a site's prolog may print too. */
#define WORKER_GREETING "brim-worker is ready\n"

/* A share of one node. In a request, NAN leaves a member to Slurm and the user's options. */
typedef struct {
    double cores; /* Slurm's CPUs, which may be threads */
    double memory;
    double seconds;
    double gpus;
} AllocationSize;

/* Where a batch runs on Slurm. */
typedef struct {
    int64_t max_nodes;   /* 0 for a batch of this machine */
    char **options;      /* the user's, for srun */
    AllocationSize most; /* that one allocation can have; seconds may be INFINITY */
    char **nodes;        /* inside an allocation, its nodes as "NAME=CORES"; else NULL */
    double ends_at;      /* of that allocation, in Unix time */
    char *cluster_file;  /* NULL for none */
    double energy_weight;
    bool has_cores; /* the user's options say how much of each an allocation has */
    bool has_memory;
    bool has_time;
    bool has_gpus;
} SlurmTarget;

typedef enum {
    ALLOCATION_ASKED,
    ALLOCATION_QUEUED, /* Slurm has accepted the request */
    ALLOCATION_READY,
    ALLOCATION_RELEASED, /* this and the rest are ends */
    ALLOCATION_BUSY,     /* the controller did not answer */
    ALLOCATION_REFUSED,  /* it never became ready */
    ALLOCATION_LOST,
} AllocationStage;

/* In "ask" and "state". */
typedef struct {
    int64_t number; /* from 1, within its batch */
    int64_t stage;  /* an AllocationStage */
    int64_t slurm_job;
    char *node;
    char *devices; /* the value of GPU_VARIABLE there, or NULL */
    char *text;    /* why it waits or has ended, in Slurm's words; or NULL */
    AllocationSize asked;
    AllocationSize given;
    double jobs;    /* that it was asked for to run at once */
    double ends_at; /* Unix time, or INFINITY */
} AllocationState;

/* In "start". */
typedef struct {
    int64_t allocation;
    int64_t job;
    char **argv;
    char **variables; /* beside those that Slurm gives the step */
    double limit;     /* seconds, or NAN */
    bool gives_way;
    bool is_brief;
} RemoteStart;

/* It starts all other messages. Its value is the Order of "order", the microseconds of "pace" and
 * "report", the JobFile of "output", and the broker's own random number in "synced". */
typedef struct {
    int64_t allocation;
    int64_t job;
    int64_t value;
} RemoteNote;

extern const Field allocation_state_fields[];
extern const Field remote_start_fields[];
extern const Field remote_note_fields[];

void allocation_state_clear(AllocationState *state);
void remote_start_clear(RemoteStart *start);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AllocationState, allocation_state_clear)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RemoteStart, remote_start_clear)

/* Slurm passes on each line of a step's output by itself, which makes text several times slower
 * than other bytes. So "output" has its bytes inverted, and text then has no newline. */
void remote_invert(char *to, const char *from, size_t length);
