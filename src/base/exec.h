#pragma once

/* What passes between `brim exec` and the daemon. The client runs the command as its own child, so
 * the daemon only admits, measures and pauses it. */

#include <stdbool.h>
#include <stdint.h>

#include "base/fields.h"

/* The daemon tells each such client this often that it is there. A client that hears nothing for
 * the longer time goes on without it. They are judgements: no request holds the daemon for more
 * than a second. */
#define EXEC_HEARTBEAT_SECONDS 1
#define EXEC_PATIENCE_SECONDS 4.0

typedef struct {
    char *build;    /* the same for all steps of one `brim build`; or NULL */
    char *label;    /* for the build's closing line */
    double started; /* on the steady clock, if it runs already; else NAN */
} ExecRequest;

typedef enum {
    EXEC_WAIT,
    EXEC_START,
    EXEC_START_NICED, /* other work has the cores, so it must give way */
    EXEC_ASK_LATER,   /* too many wait already */
    EXEC_CANCELLED,
    EXEC_UNAVAILABLE, /* the queue is in trouble, so the client is on its own */
} ExecAnswer;

typedef struct {
    int64_t status; /* from wait(2) */
    double cpu_time;
    double peak_memory; /* of the largest single process */
    double disk_bytes;
} ExecResult;

/* The heaviest steps that a build's closing line names. More would not fit a line. */
#define BUILD_HEAVIEST 3

typedef struct {
    char label[64];
    double peak_memory;
    double seconds;
} BuildStep;

typedef struct {
    int64_t steps;
    int64_t most_running;
    int64_t paused;
    double seconds;     /* summed over the steps, without their waits for a CPU */
    double peak_memory; /* of the steps together */
    BuildStep heaviest[BUILD_HEAVIEST];
} BuildView;

extern const Field exec_request_fields[];
extern const Field exec_result_fields[];
/* A BuildView is sent as these, followed by each of its steps. */
extern const Field build_view_fields[];
extern const Field build_step_fields[];
