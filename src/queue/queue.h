#pragma once

/* The life of local jobs, from submission to removal. It runs on the GLib main loop. */

#include "host/home.h"
#include "model/batch.h"
#include "model/job.h"
#include "model/request.h"
#include "model/view.h"
#include "watch/watch.h"

typedef struct Queue Queue;

/* Called from the main loop or from within the functions below. */
typedef struct {
    void (*run_job_ended)(int64_t batch, const JobView *job, void *data);
    void (*run_ended)(const RunView *run, void *data);
    void (*jobs_ended)(void *data); /* any, once the store has them */
    void *data;
} QueueListener;

/* Takes over whatever an earlier daemon left. The home must be locked. */
Queue *queue_open(const Home *home, bool use_cgroups, QueueListener listener, GError **error);
/* Running jobs go on. */
void queue_destroy(Queue *queue);
/* From now on, the processes that it follows enter admission. It must outlive the queue. */
void queue_set_watch(Queue *queue, Watch *watch);
/* The running job that this process supervises, or 0. */
int64_t queue_job_of(const Queue *queue, int pid);
/* The whole machine's demand in the next steps. view is the watch's latest. */
void queue_forecast_load(Queue *queue, const WatchView *view, double margin,
                         LoadView views[FORECAST_HORIZONS]);

/* Whether it has jobs to look after. */
bool queue_is_busy(const Queue *queue);
/* Hands over any failure to read the store. Until then, the queries below find nothing. */
bool queue_check(Queue *queue, GError **error);

/* Gives the next new job of a batch, or NULL. */
typedef Job *(*JobSource)(void *data);

/* Stores a batch and its jobs, durably unless it is a run. A batch whose token is known adds
 * nothing. The receipt has the batch of a run, else the job. */
bool queue_add(Queue *queue, Batch *batch, const char *const *environment, JobSource source,
               void *data, Receipt *receipt, GError **error);

typedef void (*ViewSink)(const JobView *view, void *data);

/* Each changes all of the jobs or none. With no ids, pause and resume mean the whole queue. A
 * cancel or retry that repeats its number does nothing new. The sink gets the jobs that have yet to
 * end. */
bool queue_cancel(Queue *queue, const Request *request, ViewSink sink, void *data, GError **error);
bool queue_retry(Queue *queue, const Request *request, GError **error);
bool queue_pause(Queue *queue, const Request *request, GError **error);
bool queue_resume(Queue *queue, const Request *request, GError **error);

/* Removes the jobs named, or with no ids some of what is past retention: call again until it
 * removes no job and no log. */
bool queue_collect(Queue *queue, char *const *ids, const Retention *retention, Removed *removed,
                   GError **error);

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

/* For `brim wait`. A job that does not exist has ended. */
bool queue_has_ended(Queue *queue, int64_t id);
bool queue_has_unfinished(Queue *queue);
/* Submitted jobs that failed or were lost, and that no wait has told of, as int64_t. */
GArray *queue_unreported_failures(Queue *queue);
void queue_mark_reported(Queue *queue, const GArray *ids);

void queue_order_run(Queue *queue, int64_t batch, RunOrder order);
/* Says that the run's client is there. If the run is over, the listener is told so again, as it is
 * with from_start of each job that has ended. */
void queue_follow_run(Queue *queue, int64_t batch, bool from_start);
/* False if the run is over. */
bool queue_view_run(Queue *queue, int64_t batch, RunView *view);
/* The jobs that `--resume` can skip. */
void queue_list_succeeded(Queue *queue, int64_t list, ViewSink sink, void *data);
