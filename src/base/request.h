#pragma once

/* What clients send the daemon, beside a Batch and its jobs. */

#include <stdbool.h>
#include <stdint.h>

#include "base/fields.h"

/* Raise it with any change to a struct that crosses the socket. A daemon exits when a client has a
 * higher one, so that a newer daemon can start. */
#define PROTOCOL 5

/* The most jobs that one request names or adds, or one reply lists. Longer work goes page by page,
 * so that other clients are served in between, and it stops when its own client has gone. The size
 * is a judgement: a page should hold the daemon up only briefly. */
#define PAGE_JOBS 1000
/* A page ends early once its commands take this much. */
#define PAGE_BYTES ((size_t)1 << 20)

typedef struct {
    char **ids;     /* of jobs */
    int64_t number; /* a batch, a list, a place in a listing or its own, as the verb needs */
    int64_t joblog; /* as a Batch has it */
    int64_t cursor; /* from the Page before; at first 0 */
    bool more;      /* further pages of ids or jobs will follow */
    bool all;
    bool progress; /* a run's client wants progress reports */
    char *token;   /* of the run to follow */
    char **environment;
} Request;

/* It starts the reply to a request that the daemon answers page by page. */
typedef struct {
    int64_t cursor;
    bool more; /* ask again with this cursor */
} Page;

/* What a client can tell its run, as the number of an "order". */
typedef enum {
    RUN_SUSPEND,
    RUN_CONTINUE,
    RUN_INTERRUPT,
    RUN_KILL,
    RUN_HALT, /* its input turned out bad */
} RunOrder;

/* How long ended jobs are kept, how many bytes of their logs, and how long what was learned. */
typedef struct {
    double jobs;
    double logs;
    double history;
    bool forget; /* also erase the weights, the trained model and what was imported */
} Retention;

/* What `brim edit` changes in waiting jobs. NAN and NULL leave a member as it is. */
typedef struct {
    double priority;
    double limit;
    double cpus;
    double memory;
    char **resources;   /* as a Batch has them */
    bool takes_batches; /* the user named whole batches, so what their jobs share may change */
} Edit;

/* These numbers are stored. */
typedef enum {
    FLOW_OPEN,
    FLOW_DRAINING, /* no job starts */
    FLOW_PAUSED,   /* and the running ones are stopped */
} GroupFlow;

/* A group of jobs that users name. As a request, -1 leaves a number as it is. */
typedef struct {
    char *name;
    int64_t limit; /* of jobs at once; 0 for none */
    int64_t flow;  /* a GroupFlow */
} NamedGroup;

extern const Field edit_fields[];
extern const Field named_group_fields[];
extern const Field request_fields[];
extern const Field page_fields[];
extern const Field retention_fields[];

void request_clear(Request *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

/* 0 for text that is no id. */
int64_t request_id(const char *text);

/* What a job can run after: a job's id, or for "b7" minus that of the batch. 0 for other text. */
int64_t request_need(const char *text);
