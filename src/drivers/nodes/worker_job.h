#pragma once

/* One job on a worker's node. A supervisor runs it as on any machine, in a home of the worker's
 * own, and its output goes from there to the broker. */

#include "base/allocation.h"
#include "io/host/meter.h"
#include "io/host/supervised.h"
#include "io/net/channel.h"

typedef struct {
    int64_t allocation;
    int64_t id;
    const Home *home;
    Supervised *supervised;
    Meter *meter;
    Record record;   /* blank until it has ended */
    off_t sent[2];   /* of each output file */
    double measured; /* seconds, without pauses */
    double limit;    /* seconds, or NAN */
    double memory;   /* at the latest sample */
    double tell_at;  /* INFINITY until it has ended, and 0 once its result is held no longer */
    guint watch;
    bool is_lost; /* the allocation ended first, so its result says nothing */
    bool is_paused;
    bool was_told_to_end;
} WorkerJob;

/* The start says where and how, and gets the job's own words here. A job that cannot start has
 * ended at once, with a blank record. */
WorkerJob *worker_job_start(const Home *home, const RemoteStart *remote, Start start);
void worker_job_destroy(WorkerJob *job);

/* Call it when the descriptor of its Supervised is readable. True if it has ended. warned_at is
 * when Slurm last gave a sign that it may end the step. */
bool worker_job_collect(WorkerJob *job, double warned_at);
/* False if there is nothing to measure. */
bool worker_job_sample(WorkerJob *job, double wait_ratio, Sample *sample);
void worker_job_order(WorkerJob *job, Order order);
/* Sends new output until the channel is full. True if all is sent. */
bool worker_job_send_output(WorkerJob *job, Channel *channel);
void worker_job_send_end(const WorkerJob *job, Channel *channel, double wait_ratio);
