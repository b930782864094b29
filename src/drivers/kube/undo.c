#include "drivers/kube/undo.h"

#include "drivers/kube/list.h"
#include "drivers/kube/node_change.h"
#include "io/host/clock.h"
#include "io/report/terminal.h"

/* *journal becomes NULL if it cannot be written. */
static bool withdraw(KubeClient *client, Store **journal, const KubeNode *node, GError **error)
{
    NodeChange change = {node, "undo", .kind = KUBE_CHANGE_WITHDRAW};
    g_autoptr(GError) cause = NULL;
    if (*journal && !node_change_record(*journal, &change, &cause)) {
        terminal_say("undoing without a journal: %s", cause->message);
        g_clear_error(&cause);
        *journal = NULL;
    }
    if (node_change_make(client, *journal, &change, &cause) ||
        g_error_matches(cause, KUBE_ERROR, KUBE_NOT_FOUND))
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

bool kube_undo(KubeClient *client, Lease *lease, Store *journal, double rate, KubeUndone *undone,
               GError **error)
{
    g_autoptr(GPtrArray) nodes = kube_list(client, KUBE_NODES, &kube_node_kind, error);
    if (!nodes)
        return false;
    g_autoptr(GError) failure = NULL;
    size_t changed = 0;
    double next_at = 0;
    for (guint i = 0; i < nodes->len; i++) {
        if (!node_is_changed(nodes->pdata[i]))
            continue;
        changed++;
        /* One node that is refused says nothing of the others, but a server that is away does. */
        if (failure && failure->domain != KUBE_ERROR)
            continue;
        g_usleep((gulong)(MAX(next_at - clock_steady(), 0) * G_USEC_PER_SEC));
        next_at = clock_steady() + 1 / rate;
        g_autoptr(GError) cause = NULL;
        if (lease_await(lease, &cause) && withdraw(client, &journal, nodes->pdata[i], &cause)) {
            undone->nodes++;
        } else {
            g_clear_error(&failure);
            failure = g_steal_pointer(&cause);
        }
    }
    return !failure || error_set(error, ERROR_FAILED,
                                 "%zu of %zu nodes keep " KUBE_BATCH_CPU
                                 ", and `brim kube undo` tries again: %s",
                                 changed - undone->nodes, changed, failure->message);
}

bool kube_undone_count_pods(KubeClient *client, KubeUndone *undone, GError **error)
{
    g_autoptr(GPtrArray) pods = kube_list(client, KUBE_UNFINISHED_PODS, &kube_pod_kind, error);
    for (guint i = 0; pods && i < pods->len; i++) {
        const KubePod *pod = pods->pdata[i];
        *(*pod->node ? &undone->bound : &undone->waiting) += pod_batch_millicores(pod) > 0;
    }
    return pods != NULL;
}

char *kube_undone_describe(const KubeUndone *undone)
{
    GString *text = g_string_new("");
    g_string_printf(text, "removed " KUBE_BATCH_CPU " from %zu node%s", undone->nodes,
                    undone->nodes == 1 ? "" : "s");
    if (undone->bound)
        g_string_append_printf(text, "; %zu batch pod%s on", undone->bound,
                               undone->bound == 1 ? " runs" : "s run");
    if (undone->waiting)
        g_string_append_printf(text, "; %zu that ask%s for it cannot be bound any more",
                               undone->waiting, undone->waiting == 1 ? "s" : "");
    return g_string_free(text, false);
}
