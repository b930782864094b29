#pragma once

/* What the API shows of the queue, beyond the views that the commands have too. */

#include "base/profile.h"
#include "base/selection.h"
#include "drivers/queue/queue.h"

/* Lists the jobs with these ids, which are int64_t, with their predictions and what holds them. */
void queue_list_ids(Queue *queue, const GArray *ids, ViewSink sink, void *data);

/* The next three return how many there are in all. */

/* Failed and lost jobs, from the highest id down. */
int64_t queue_list_failed(Queue *queue, Slice slice, ViewSink sink, void *data);
/* A batch's jobs: running, failed, lost, queued, cancelled, done, and within each by id. */
int64_t queue_list_batch(Queue *queue, int64_t batch, JobStates states, Slice slice, ViewSink sink,
                         void *data);

typedef struct {
    int64_t id;
    int64_t jobs; /* those that are kept; the next six add up to it */
    int64_t queued;
    int64_t running;
    int64_t done;
    int64_t failed;
    int64_t cancelled;
    int64_t lost;
    int64_t paused_jobs; /* of the running ones */
    double cores;        /* that those want */
    double ended;        /* NAN where unknown, as are the rest */
    double predicted_end;
    double predicted_end_low;
    double predicted_end_high;
} BatchView;

extern const Field batch_view_fields[];

/* first is the first job that queue_list_batch gives for the same states. */
typedef void (*BatchSink)(const BatchView *view, const JobView *first, void *data);

/* The batches with a job in one of the states, in the order of store_batches_with. */
int64_t queue_list_batches(Queue *queue, JobStates states, Slice slice, BatchSink sink, void *data);

/* A job's CPU demand so far. It is empty if that is unknown. */
Profile queue_profile_of(Queue *queue, int64_t id);

typedef void (*MemorySink)(const Job *job, double bytes, void *data);

/* Gives the latest memory of each running job that has been measured. */
void queue_list_memory(const Queue *queue, MemorySink sink, void *data);
