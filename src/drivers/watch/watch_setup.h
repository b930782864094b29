#pragma once

/* What a watch is opened with. */

#include "io/host/home.h"

/* A judgement: each holds a descriptor, and few machines have more busy processes. */
#define WATCH_MOST_FOLLOWED 4096

typedef struct Watch Watch;

typedef struct {
    const Home *home;
    const char *root; /* of /proc; "" for the real machine */
    /* The job that a process supervises, or 0. May be NULL. */
    int64_t (*job_of)(int pid, void *data);
    void *data;
} WatchSetup;
