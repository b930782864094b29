#pragma once

/* A thread that keeps each node's resource at its offer, and has refused pods tried again. It
 * writes one node at a time, the most urgent first, and only while the Lease is held. */

#include "drivers/kube/lease.h"
#include "drivers/kube/mirror.h"
#include "io/store/store.h"

/* All of it must outlive the publisher, which has the journal to itself. */
typedef struct {
    KubeClient *client;
    Mirror *mirror;
    Lease *lease;
    Store *journal;
    double rate;          /* the most writes in a second */
    double blind_seconds; /* after so long without a watch, it withdraws the resource */
} PublisherSetup;

typedef struct Publisher Publisher;

Publisher *publisher_start(const PublisherSetup *setup);
void publisher_destroy(Publisher *publisher);

/* Since it started. Any thread may ask. */
int64_t publisher_writes(const Publisher *publisher);
int64_t publisher_failed_writes(const Publisher *publisher);
