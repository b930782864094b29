#pragma once

#include "drivers/queue/state.h"

#define GROUP_DAMAGED "its record in the store is damaged"

/* Takes a reference. NULL if the batch is missing or makes no sense. */
Group *group_get(Queue *queue, int64_t batch);
/* Why group_get gave NULL. */
const char *group_flaw(Queue *queue, int64_t batch);
Group *group_ref(Group *group);
void group_unref(Group *group);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Group, group_unref)

bool group_batch_is_sound(const Batch *batch);
/* For a machine or a node of that size. */
Limits group_limits(const Group *group, double cores, double memory);
