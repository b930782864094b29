#pragma once

/* The commands of `brim exec`, each from its request until its client has gone. */

#include "drivers/queue/state.h"

void execs_open(Queue *queue);
void execs_close(Queue *queue);

Exec *execs_add(Group *group, int64_t id, const ExecCall *call);
/* NULL for any other job. */
Exec *execs_find(const Queue *queue, int64_t id);

/* Sets a waiting job aside if its client is stopped, as by Ctrl-Z, since it could not start. */
bool execs_set_aside(Queue *queue, Job *job);
/* Brings back those whose clients go on. */
void execs_bring_back(Queue *queue);
/* Tells the clients that still wait in a run that closes to go on by themselves. */
void execs_dismiss(const Group *group);
