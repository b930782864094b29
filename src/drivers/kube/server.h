#pragma once

/* `brim kube serve`. Each thing that can be slow has a thread of its own, and they meet only in the
 * mirror:
 *
 *   watches ----\            /--> publisher --> journal, then the nodes
 *                >- mirror -<
 *   the cycle --/            \--> extender
 *
 * An instance without the Lease still watches and learns, so that it is ready to take over. */

#include "drivers/kube/reclaim.h"
#include "drivers/kube/undo.h"
#include "drivers/kube/usage_source.h"
#include "io/host/home.h"

/* All of it must outlive the server. Times are in seconds. */
typedef struct {
    KubeClient *client;
    UsageSource *source;
    ReclaimRules rules;
    const char *address; /* of the extender; NULL for none. See ExtenderSetup for the next three */
    const char *token;
    const char *certificate;
    const char *key;
    bool (*may_go_on)(void); /* asked while the history is read */
    double interval;
    double history; /* to read from Prometheus first */
    double write_rate;
    int lease_seconds;
    bool is_dry_run;
} KubeServerSetup;

typedef struct KubeServer KubeServer;

KubeServer *kube_server_open(Home *home, const KubeServerSetup *setup, GError **error);
void kube_server_destroy(KubeServer *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KubeServer, kube_server_destroy)

/* Takes samples, and saves what it has seen. Returns the seconds until the next is due. */
double kube_server_cycle(KubeServer *server);
/* Saves what it has learned, and takes back all changes if it holds the Lease. */
bool kube_server_stop(KubeServer *server, GError **error);
