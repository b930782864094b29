#pragma once

/* What brim has changed in Slurm or would have, and how it has done. Kinds and states are stored.
 */

#include <stdbool.h>

#include "base/fields.h"

typedef enum {
    CHANGE_TIME_MIN,   /* of a job, in minutes */
    CHANGE_MOVE,       /* of a job, from its partitions to a node */
    CHANGE_WEIGHT,     /* of a node */
    CHANGE_SHUT,       /* a reservation that keeps new jobs off some nodes */
    CHANGE_HEAD_START, /* the SiteFactor of a job */
    CHANGE_KINDS,
} ChangeKind;

typedef enum {
    CHANGE_INTENDED, /* this state and the next two are open: the change may be in force */
    CHANGE_APPLIED,
    CHANGE_UNDOING,
    CHANGE_ADVISED,
    CHANGE_FAILED,
    CHANGE_UNDONE,
    CHANGE_ENDED,      /* with its job or its minute */
    CHANGE_SUPERSEDED, /* somebody else has changed it since */
    CHANGE_STATES,
} ChangeState;

extern const char *const change_kind_names[CHANGE_KINDS];
extern const char *const change_state_names[CHANGE_STATES];

typedef struct {
    int64_t id;
    double time;
    int64_t kind;
    int64_t state;
    char *target;
    char *old;
    char *new;
    char *reason;
    bool is_accepted; /* Slurm took the latest command for it. This is not stored. */
} Change;

extern const Field change_fields[];

bool change_is_open(const Change *change);
void change_clear(Change *change);
/* An array of Change, which owns them. */
GArray *changes_new(void);

/* Sums over the jobs that have ended since brim began to serve, and over the steps of nodes. */
typedef struct {
    double since;
    double cycled;     /* the time of the latest cycle */
    double read_until; /* the time up to which sacct has been read */
    double jobs;
    double accuracy;
    double in_range;
    double limited_jobs;
    double limit_accuracy;
    double shared_steps;
    double overloaded_steps;
    double risk; /* the stated risk; NAN while it does not overcommit */
} Scoreboard;

extern const Field scoreboard_fields[];

/* A node, as last seen. */
typedef struct {
    char *name;
    char *state;
    double cpus;
    double allocated;
    double used; /* NAN without fresh samples of all its jobs */
    int64_t jobs;
    int64_t extra_jobs;
    double weight;
} NodeView;

extern const Field node_view_fields[];

void node_view_clear(NodeView *view);
