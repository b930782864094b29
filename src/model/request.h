#pragma once

/* What clients send the daemon, beside a Batch and its jobs. */

#include <stdbool.h>
#include <stdint.h>

#include "model/fields.h"

/* Goes up with any change to a struct that crosses the socket. A daemon makes way for a client
 * with a higher one. */
#define PROTOCOL 1

typedef struct {
    char **ids;     /* of jobs */
    int64_t number; /* a batch, a list, a place in a listing or its own, as the verb needs */
    bool all;
    bool progress; /* a run's client wants it reported */
    char **environment;
} Request;

/* What a client can tell its run, as the number of an "order". */
typedef enum {
    RUN_SUSPEND,
    RUN_CONTINUE,
    RUN_INTERRUPT,
    RUN_KILL,
} RunOrder;

/* How long ended jobs are kept, how many bytes of their logs, and how long what was learned. */
typedef struct {
    double jobs;
    double logs;
    double history;
    bool forget; /* also erase the weights, the trained model and what was imported */
} Retention;

extern const Field request_fields[];
extern const Field retention_fields[];

void request_clear(Request *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

/* 0 for text that is no id. */
int64_t request_id(const char *text);
