#pragma once

/* The Lease that allows changing the cluster. A thread takes it once it is free, and renews it. Its
 * name is fixed, so that instances find each other however they were started. No two clocks are
 * compared: a holder counts as dead when its record has not changed for the time that it states. */

#include "drivers/kube/client.h"

/* Seconds. Kubernetes' own components use the same. */
#define LEASE_SECONDS 15

typedef struct Lease Lease;

Lease *lease_start(KubeClient *client, int seconds);
/* Gives it up, so that the next holder need not wait. */
void lease_destroy(Lease *lease);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lease, lease_destroy)

/* True only while a third of its time is left, for a write that is under way. */
bool lease_is_held(Lease *lease);
/* Waits until it is held. It fails if another holder is alive, or if an attempt fails. */
bool lease_await(Lease *lease, GError **error);
