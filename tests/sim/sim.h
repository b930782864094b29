#pragma once

/* The queue's real logic on a simulated machine: a test says what jobs do, and looks at when they
 * ran. The same seed gives the same result. */

#include "drivers/queue/queue.h"
#include "sim/world.h"

/* Some like jobs. */
typedef struct {
    const char *command; /* words; each "{#}" becomes the job's number, and "{a}" a word for it */
    int count;           /* 0 for 1 */
    Phase phases[PHASES];
    /* Each job's times are scaled by two log-normal factors with these deviations. The first goes
     * with its place in its batch, as an input does, and the second is new for each run. */
    double spread;
    double noise;
    const Phase *script; /* as a Program has it */
} Jobs;

/* As the flags of `brim run`. 0 means that a flag is not given. */
typedef struct {
    int max_jobs;
    double cpus;
    double memory;
    double limit;
    double leave_cpus;
    double leave_mem;
    double risk;
    bool has_no_margin;
    bool background;
    bool is_exact; /* max_jobs is -j */
    double delay;
} Flags;

/* Jobs with consecutive ids. */
typedef struct {
    int64_t first;
    int64_t last;
} Ids;

/* A daemon with a home of its own. */
typedef struct SimDaemon SimDaemon;

/* Makes the world, and returns its first daemon. */
SimDaemon *sim_open(Hardware hardware, guint32 seed);
SimDaemon *sim_add_daemon(void);
void sim_close(void);
Queue *sim_queue(const SimDaemon *daemon);
/* What a trace of such jobs would call them. */
char *sim_name_of(const char *command);

/* From now on, stores are files and not in memory. */
void sim_use_disk(void);

/* For a world of another kind: the parts of a batch, ids for jobs that have no Program here, a
 * log-normal factor, and why the latest run halted. */
Batch *sim_batch_of(const SimDaemon *daemon, Flags flags, bool is_run);
Job *sim_job_of(const char *command, int64_t number);
int64_t sim_skip_ids(SimDaemon *daemon, int count);
double sim_draw_factor(GRand *random, double spread);
const char *sim_last_halt(void);

/* Neither waits. A Jobs with no command ends the list. */
Ids sim_run(SimDaemon *daemon, const Jobs *jobs, Flags flags);
int64_t sim_submit(SimDaemon *daemon, Jobs job, Flags flags);
/* The program starts once the job is admitted, and its end must be told. */
int64_t sim_exec(SimDaemon *daemon, Job *job, Program *program);
void sim_end_exec(SimDaemon *daemon, const Program *program);
/* The program that a supervisor or the client of a `brim exec` runs. */
Program *sim_program_below(int root);
/* Zeroed memory that lasts until sim_close. */
void *sim_allocate(size_t bytes);
void sim_cancel(SimDaemon *daemon, int64_t id);
/* Starts someone else's work. */
Program *sim_start_other(Phase phase, int nice);
/* Runs the jobs in their order without brim, so many at once, and returns when all have ended. */
Ids sim_run_plainly(SimDaemon *daemon, const Jobs *jobs, int at_once);

void sim_sleep(double seconds);
void sim_wait(SimDaemon *daemon, Ids ids);

Program *sim_job(const SimDaemon *daemon, int64_t id);
/* As `brim show` has it. */
JobView sim_show(SimDaemon *daemon, int64_t id);
/* The most programs of any daemon that ran at once, at or after that time. */
int sim_most_at_once(double since);
