#pragma once

/* The groups that users name, each with a limit and a pause of its own. A lane's jobs are all in
 * the same one. */

#include "drivers/queue/state.h"

void named_groups_open(Queue *queue);
/* Makes the group if there is none. NULL for no name. It lasts as long as the queue. */
NamedGroup *named_group_find(Queue *queue, const char *name);
/* Whether the batch's group is paused or draining, and whether it runs as many jobs as it may. */
bool named_group_is_closed(const Group *group);
bool named_group_is_full(const Group *group);
/* Why its group keeps a job from running, or NULL. */
char *named_group_explain(Group *group, bool has_started);
