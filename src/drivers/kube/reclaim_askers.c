/* Batch pods between the extender's answer and their binding. */

#include "drivers/kube/reclaim_state.h"

/* Seconds for which a pod that was let through counts unless its binding shows. A judgement: the
 * scheduler sends 50 bindings a second, so this covers a burst of over a thousand. */
#define PASSED_SECONDS 30
/* The scheduler asks about a pod again within 5 minutes, so one is gone after this many seconds. */
#define WAITING_SECONDS 900
/* Refused pods beyond so many are left to that. A judgement: they take at most some 100 MB. */
#define MOST_WAITING 20000

static void enter(Reclaim *reclaim, double now, Asker *asker, GPtrArray *nodes, const Task *task)
{
    asker->nodes = nodes;
    asker->tasks = task ? g_new(Task, nodes->len) : NULL;
    asker->asked_at = now;
    asker->checked = reclaim->changes;
    for (guint i = 0; i < nodes->len; i++) {
        TrackedNode *node = nodes->pdata[i];
        node->users++;
        if (!task)
            continue;
        asker->tasks[i] = *task;
        scheduler_start(reclaim->scheduler, now, &asker->tasks[i], node->state);
    }
    g_queue_push_tail_link(task ? &reclaim->passed : &reclaim->waiting, &asker->link);
}

static void leave(Reclaim *reclaim, Asker *asker)
{
    reclaim->changes += asker->tasks != NULL;
    for (guint i = 0; i < asker->nodes->len; i++) {
        TrackedNode *node = asker->nodes->pdata[i];
        node->users--;
        if (!asker->tasks)
            continue;
        scheduler_remove(reclaim->scheduler, &asker->tasks[i]);
        node->changed = reclaim->changes;
    }
    g_queue_unlink(asker->tasks ? &reclaim->passed : &reclaim->waiting, &asker->link);
    g_ptr_array_unref(asker->nodes);
    g_free(asker->tasks);
}

void asker_add(Reclaim *reclaim, double now, const KubePod *pod, GPtrArray *nodes, const Task *task)
{
    if (!task && reclaim->waiting.length >= MOST_WAITING) {
        g_ptr_array_unref(nodes);
        return;
    }
    char key[POD_KEY_SIZE];
    pod_key(key, pod->meta.namespace, pod->meta.name);
    Asker *asker = g_new(Asker, 1);
    *asker =
        (Asker){g_strdup(key), g_strdup(pod->meta.uid), pod_request(pod), .link = {.data = asker}};
    g_hash_table_insert(reclaim->askers, asker->key, asker);
    enter(reclaim, now, asker, nodes, task);
}

void asker_promote(Reclaim *reclaim, double now, Asker *asker, TrackedNode *node, const Task *task)
{
    GPtrArray *nodes = g_ptr_array_new();
    g_ptr_array_add(nodes, node);
    leave(reclaim, asker);
    enter(reclaim, now, asker, nodes, task);
}

void asker_drop(Reclaim *reclaim, const char *key)
{
    Asker *asker = g_hash_table_lookup(reclaim->askers, key);
    if (!asker)
        return;
    leave(reclaim, asker);
    g_hash_table_remove(reclaim->askers, key);
    g_free(asker->key);
    g_free(asker->uid);
    g_free(asker);
}

static void expire(Reclaim *reclaim, double now, GQueue *askers, double seconds)
{
    for (const Asker *asker;
         (asker = g_queue_peek_head(askers)) && fabs(now - asker->asked_at) > seconds;)
        asker_drop(reclaim, asker->key);
}

void askers_expire(Reclaim *reclaim, double now)
{
    expire(reclaim, now, &reclaim->passed, PASSED_SECONDS);
    expire(reclaim, now, &reclaim->waiting, WAITING_SECONDS);
}
