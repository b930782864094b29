#pragma once

/* The changes that one cycle wants. The caller holds the lock. */

#include "drivers/slurm/state.h"

/* How often a change is tried. A judgement: one that Slurm ignores three times is refused for
 * good. */
#define MOST_TRIES 3

typedef struct {
    Advisor *advisor;
    const SlurmState *state;
    const char *partitions;
    bool is_on[CHANGE_KINDS];
    GHashTable *open[CHANGE_KINDS]; /* the open changes, by target */
    GArray *wanted;                 /* Change */
    GArray *nodes;                  /* NodeView, with borrowed text */
} ChangePlan;

/* As intended if its switch is on, and else as advice. It takes over old and new. */
void plan_want(ChangePlan *plan, ChangeKind kind, const char *target, char *old, char *new,
               const char *reason, ...) G_GNUC_PRINTF(6, 7);
/* Counts a try for the job. False if it has had all, or was advised on before. */
bool plan_try(ChangePlan *plan, ChangeKind kind, const SlurmJob *job);

void plan_run_times(ChangePlan *plan);
/* Whether a TimeMin on this job would let it past no limit. */
bool plan_time_min_is_harmless(const SlurmState *state, const SlurmJob *job,
                               const GArray *reserved);
/* The nodes of the future reservations, for that. It borrows from the state. */
GArray *plan_reserved_nodes(const SlurmState *state);

void plan_overcommit(ChangePlan *plan);
void plan_weights(ChangePlan *plan);
