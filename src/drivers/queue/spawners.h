#pragma once

/* Which spawner starts a job, and for how long spawners stay.
 *
 * A job is started by the spawner that its caller left. If that has gone, as after a reboot, a run
 * waits for its client to start another. A submitted job takes any spawner whose surroundings are
 * as good as its own. Until there is one it is stranded. */

#include "drivers/queue/state.h"

bool spawners_open(Queue *queue, bool use_cgroups, GError **error);
/* Takes over those that an earlier daemon left, once the open runs are known. */
void spawners_adopt(Queue *queue);
/* Dismisses those that no job needs, and leaves the rest for the next daemon. */
void spawners_close(Queue *queue);

/* The entry for a client's surroundings, whether or not its process runs. It lasts for a few
 * seconds, and for as long as it has references. */
Spawner *spawners_meet(Queue *queue, const Surroundings *caller);
/* The same for those of a stored batch; NULL if the store lacks them. */
Spawner *spawners_find(Queue *queue, int64_t key);
/* Within a transaction that adds or moves a batch. */
void spawners_save(Spawner *spawner);

/* The one that would start the group's jobs now, or NULL. */
Spawner *spawners_choose(const Group *group);
/* Why that is NULL. */
char *spawners_explain(const Group *group);
/* What a caller should know about losing submitted jobs at logout, or NULL. */
const char *spawners_logout_danger(Spawner *caller);
/* Says that a command has begun, or with a cause that it has not. That rests the spawner. */
void spawners_note_start(Spawner *spawner, const char *cause);
/* Finds out which are needed, and which jobs are stranded. */
void spawners_review(Queue *queue);
