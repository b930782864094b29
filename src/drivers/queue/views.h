#pragma once

/* Listings of the queue by batch, by selection and for the API. */

#include "base/profile.h"
#include "base/selection.h"
#include "drivers/queue/queue.h"

/* Lists the jobs with these ids, which are int64_t, with their predictions and what holds them. */
void queue_list_ids(Queue *queue, const GArray *ids, ViewSink sink, void *data);

/* The next page of the ids of the selected jobs, from the page's cursor on. */
GArray *queue_select(Queue *queue, const Selection *selection, Page *page, GError **error);
BatchView queue_view_batch(Queue *queue, int64_t batch);

/* The next three return how many there are in all. */

/* Failed and lost jobs, from the highest id down. */
int64_t queue_list_failed(Queue *queue, Slice slice, ViewSink sink, void *data);
/* A batch's jobs: running, failed, lost, queued, cancelled, done, and within each by id. */
int64_t queue_list_batch(Queue *queue, int64_t batch, JobStates states, Slice slice, ViewSink sink,
                         void *data);

/* first is the first job that queue_list_batch gives for the same states. */
typedef void (*BatchSink)(const BatchView *view, const JobView *first, void *data);

/* The batches with a job in one of the states, in the order of store_batches_with. */
int64_t queue_list_batches(Queue *queue, JobStates states, Slice slice, BatchSink sink, void *data);

/* A job's CPU demand so far. It is empty if that is unknown. */
Profile queue_profile_of(Queue *queue, int64_t id);

typedef void (*MemorySink)(const Job *job, double bytes, void *data);

/* Gives the latest memory of each running job that has been measured. */
void queue_list_memory(const Queue *queue, MemorySink sink, void *data);
