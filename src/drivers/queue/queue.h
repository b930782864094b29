#pragma once

/* The life of local jobs, from submission to removal. It runs on the GLib main loop. */

#include "base/batch.h"
#include "base/exec.h"
#include "base/job.h"
#include "base/request.h"
#include "base/surroundings.h"
#include "base/view.h"
#include "core/sched/params.h"
#include "drivers/watch/watch.h"
#include "io/host/home.h"

typedef struct Queue Queue;

/* Called from the main loop or from within the functions below. */
typedef struct {
    void (*run_job_ended)(int64_t batch, const JobView *job, void *data);
    void (*run_ended)(const RunView *run, void *data);
    void (*jobs_ended)(void *data);    /* any, once the store has them or has refused */
    void (*jobs_stranded)(void *data); /* some wait for a client to start a spawner */
    void (*exec_answered)(int64_t job, ExecAnswer answer, void *data);
    void *data;
} QueueListener;

/* Takes over whatever an earlier daemon left. The home must be locked. */
Queue *queue_open(const Home *home, bool use_cgroups, QueueListener listener, GError **error);
/* Running jobs go on. */
void queue_destroy(Queue *queue);
/* Has an idle queue schedule with other parameters, such as those of a replay. */
void queue_set_params(Queue *queue, const SchedulerParams *params);
/* From now on, the processes that it follows enter admission. It must outlive the queue. */
void queue_set_watch(Queue *queue, Watch *watch);
/* The running job that this process supervises, or 0. */
int64_t queue_job_of(const Queue *queue, int pid);
/* The whole machine's demand in the next steps. view is the watch's latest. */
void queue_forecast_load(Queue *queue, const WatchView *view, double margin,
                         LoadView views[FORECAST_HORIZONS]);

/* Whether it has jobs to look after. */
bool queue_is_busy(const Queue *queue);
/* Stores the changes that wait to share a commit, so that queries find them. */
void queue_save(Queue *queue);
/* Hands over any failure to read the store. Until then, the queries below find nothing. */
bool queue_check(Queue *queue, GError **error);

/* Whether a daemon that this client started would be less restricted than the present one. */
bool queue_is_freer_with(Queue *queue, const Surroundings *caller);
/* Whether a spawner runs in the client's surroundings, as it must before the client adds jobs. */
bool queue_reach_spawner(Queue *queue, const Surroundings *caller);
bool queue_has_stranded_jobs(const Queue *queue);
/* Whether the client should start a spawner, for stranded jobs that could use it. */
bool queue_wants_spawner(Queue *queue, const Surroundings *caller);

/* Gives the next new job of a batch, or NULL. */
typedef Job *(*JobSource)(void *data);

typedef struct {
    JobSource source;
    void *data;
    bool more; /* the client has further jobs to come */
} NewJobs;

/* Stores a batch and its jobs, durably unless it is a run. A batch whose token is known adds
 * nothing, except the further pages of an array. The receipt has the batch of a run or an array,
 * else the job. */
bool queue_add(Queue *queue, Batch *batch, const Surroundings *caller,
               const char *const *environment, NewJobs jobs, Receipt *receipt, GError **error);
/* Adds those jobs to a run that it does not have yet. If it cannot, it halts the run. */
void queue_extend_run(Queue *queue, int64_t batch, NewJobs jobs);

typedef void (*RequestSink)(const AllocationState *request, void *data);

/* What a batch of count such jobs would ask Slurm for now. It adds nothing. */
bool queue_plan(Queue *queue, const Batch *batch, NewJobs jobs, int64_t count, RequestSink sink,
                void *data, GError **error);

typedef struct {
    const ExecRequest *request;
    Batch *batch;
    Job *job;
    const Surroundings *caller;
    int pid; /* of the client */
} ExecCall;

/* Adds a command that its client will run. The listener is told when it may. */
bool queue_exec(Queue *queue, const ExecCall *call, Receipt *receipt, GError **error);
/* Says that its client has gone, with a result or else NULL. */
void queue_end_exec(Queue *queue, int64_t id, const ExecResult *result);
/* The totals of a build, which are then forgotten. */
BuildView queue_close_build(Queue *queue, const char *name);

typedef void (*ViewSink)(const JobView *view, void *data);

/* Each changes all of a request's jobs or none. With no ids, pause and resume mean the whole queue,
 * and go page by page, as cancel does with all. A cancel or retry that repeats its number does
 * nothing new. The sink gets the jobs that have yet to end. */
bool queue_cancel(Queue *queue, const Request *request, ViewSink sink, void *data, Page *page,
                  GError **error);
/* Counts the dependants that came back with the jobs. */
bool queue_retry(Queue *queue, const Request *request, int64_t *dependants, GError **error);
bool queue_pause(Queue *queue, const Request *request, bool paused, Page *page, GError **error);
/* Lets no job start until the queue is resumed, and the running ones go on. */
bool queue_drain(Queue *queue, GError **error);
/* Changes a named group, and makes it if there is none. */
bool queue_set_group(Queue *queue, const NamedGroup *change, GError **error);
/* The named groups that have a limit or are not open, by name. */
GPtrArray *queue_named_groups(const Queue *queue);
/* Changes waiting jobs. command may be NULL, and else has the members that a client sends. */
bool queue_edit(Queue *queue, const Request *request, const Edit *edit, const Job *command,
                GError **error);
/* Gives the caller's surroundings to the queued jobs that are named, or to all that are stranded.
 */
bool queue_move(Queue *queue, const Request *request, const Surroundings *caller, Page *page,
                GError **error);

/* Removes the jobs named, or with no ids goes page by page through what is past retention. */
bool queue_collect(Queue *queue, const Request *request, const Retention *retention,
                   Removed *removed, Page *page, GError **error);

typedef enum {
    DETAIL_FACTS,
    DETAIL_PREDICTIONS, /* and why it waits */
} Detail;

bool queue_show(Queue *queue, int64_t id, Detail detail, ViewSink sink, void *data, GError **error);
/* The next page of jobs with ids above after. */
void queue_list(Queue *queue, int64_t after, bool ended_too, ViewSink sink, void *data);
/* Some of the jobs at one stage, with their predictions and what holds them. */
void queue_list_stage(Queue *queue, JobStage stage, int64_t offset, int64_t most, ViewSink sink,
                      void *data);
StatusView queue_status(Queue *queue);

/* For `brim wait`. The submitted job that a process is part of, or 0. */
int64_t queue_job_around(const Queue *queue, int pid);
/* Refuses ids that cannot end while the job own goes on. */
bool queue_check_wait(Queue *queue, int64_t own, char *const *ids, GError **error);
/* Says that a wait within the job begins (1) or ends (-1). Meanwhile the job leaves its place under
 * max-jobs to those that it waits for. */
void queue_count_waiter(Queue *queue, int64_t job, int change);
/* Whether all dependants have followed the jobs that they run after. */
bool queue_is_settled(const Queue *queue);
/* A job that does not exist has ended. */
bool queue_has_ended(Queue *queue, int64_t id);
/* With beside_waiting, it leaves out jobs that are in a wait, and those that run after them. */
bool queue_has_unfinished(Queue *queue, bool beside_waiting);
/* A page of submitted jobs that failed or were lost, and that no wait has told of, as int64_t. */
GArray *queue_unreported_failures(Queue *queue, int64_t above);
void queue_mark_reported(Queue *queue, const GArray *ids);

void queue_order_run(Queue *queue, int64_t batch, RunOrder order);
/* Interrupts every run. */
void queue_end_runs(Queue *queue);
/* Refuses a batch that does not have this token, as when the home has been emptied. */
bool queue_check_run(Queue *queue, int64_t batch, const char *token, GError **error);
/* Says that the run's client is there. If the run is over, the listener is told so again. */
void queue_follow_run(Queue *queue, int64_t batch, const char *const *environment);
/* Appends to ids some of the run's jobs that have ended, from above the cursor. */
Page queue_list_results(Queue *queue, int64_t batch, int64_t cursor, GArray *ids);
/* False if the run is over. */
bool queue_view_run(Queue *queue, int64_t batch, RunView *view);

typedef void (*SuccessSink)(const SuccessView *view, void *data);

/* A page of the jobs that `--resume` can skip, where the request's number is the list. With a
 * joblog, only those whose output is owed. The cursor stays if an earlier run has yet to end. */
bool queue_list_succeeded(Queue *queue, const Request *request, SuccessSink sink, void *data,
                          Page *page, GError **error);
