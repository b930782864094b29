#include "drivers/kube/node_change.h"

#include <math.h>

#include "drivers/kube/list.h"
#include "io/host/clock.h"
#include "io/store/journal.h"

/* The scheduler tries the pods that an extender refused after any change in the cluster. So an
 * annotation on a node does it, and brim needs no right to change pods. */
#define RETRY_ANNOTATION KUBE_OWN_PREFIX "/retried"
/* The journal's length. A judgement: about 15 MB. */
#define MOST_CHANGES 200000
/* Larger amounts count as this, so that sums cannot overflow. It is a billion cores. */
#define MOST_MILLICORES 1e12

int64_t node_published(const KubeNode *node)
{
    double amount = kube_extended(&node->allocatable, KUBE_BATCH_CPU);
    return amount >= 0 ? (int64_t)fmin(amount, MOST_MILLICORES) : -1;
}

int64_t pod_batch_millicores(const KubePod *pod)
{
    double amount = kube_extended(&pod->requests, KUBE_BATCH_CPU);
    return amount > 0 && !kube_pod_is_finished(pod) ? (int64_t)fmin(ceil(amount), MOST_MILLICORES)
                                                    : 0;
}

bool node_is_changed(const KubeNode *node)
{
    return node_published(node) >= 0 || !isnan(kube_extended(&node->capacity, KUBE_BATCH_CPU)) ||
           kube_annotation(&node->meta, RETRY_ANNOTATION);
}

static char *text_of(int64_t amount)
{
    return amount < 0 ? g_strdup("") : g_strdup_printf("%" G_GINT64_FORMAT, amount);
}

bool node_change_record(Store *journal, NodeChange *change, GError **error)
{
    bool is_retry = change->kind == KUBE_CHANGE_RETRY;
    g_autofree char *old = text_of(is_retry ? -1 : node_published(change->node));
    g_autofree char *new = text_of(change->kind == KUBE_CHANGE_PUBLISH ? change->amount : -1);
    Change entry = {0,
                    clock_unix(),
                    change->kind,
                    CHANGE_INTENDED,
                    change->node->meta.name,
                    old,
                    new,
                    .reason = (char *)change->reason};
    store_begin(journal, true);
    store_add_change(journal, &entry);
    store_forget_changes_until(journal, entry.id - MOST_CHANGES);
    change->id = store_commit(journal, error) ? entry.id : 0;
    return change->id != 0;
}

/* If this fails, the entry stays an intention, which is still true. */
static void set_state(Store *journal, const NodeChange *change, ChangeState state)
{
    if (!change->id)
        return;
    store_begin(journal, false);
    store_set_change_state(journal, &(Change){change->id, .state = state});
    store_commit(journal, NULL);
}

static json_t *patch_of(const NodeChange *change)
{
    if (change->kind == KUBE_CHANGE_RETRY) {
        g_autoptr(GDateTime) now = g_date_time_new_now_utc();
        g_autofree char *time = g_date_time_format_iso8601(now);
        return json_pack("{s{s{ss}}}", "metadata", "annotations", RETRY_ANNOTATION, time);
    }
    bool publishes = change->kind == KUBE_CHANGE_PUBLISH;
    g_autofree char *text = publishes ? text_of(change->amount) : NULL;
    json_auto_t *amount = json_pack("{ss?}", KUBE_BATCH_CPU, text);
    json_t *metadata = publishes ? json_pack("{ss}", "resourceVersion", change->node->meta.version)
                                 : json_pack("{s{sn}}", "annotations", RETRY_ANNOTATION);
    return json_pack("{so s{sO sO}}", "metadata", metadata, "status", "capacity", amount,
                     "allocatable", amount);
}

bool node_change_make(KubeClient *client, Store *journal, const NodeChange *change, GError **error)
{
    g_autofree char *name = g_uri_escape_string(change->node->meta.name, NULL, false);
    g_autofree char *path = g_strdup_printf(KUBE_NODES "/%s/status", name);
    json_auto_t *patch = patch_of(change);
    json_auto_t *node = kube_patch(client, path, KUBE_MERGE_PATCH, patch, error);
    /* With no answer, or with an error of the server's own, it may yet have been made. */
    if (node || ((*error)->domain == KUBE_ERROR && (*error)->code <= KUBE_TOO_MANY))
        set_state(journal, change, node ? CHANGE_APPLIED : CHANGE_FAILED);
    return node != NULL;
}

void node_change_drop(Store *journal, const NodeChange *change)
{
    set_state(journal, change, CHANGE_FAILED);
}
