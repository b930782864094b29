#pragma once

/* The cluster as the API server last told it. A thread watches nodes and pods, and tells the
 * Reclaim. One lock guards both, and nobody who holds it waits for I/O. */

#include "drivers/kube/client.h"
#include "drivers/kube/offer_rule.h"
#include "drivers/kube/reclaim.h"

/* Nothing is decided on a mirror that is older. A judgement: a watch resumes sooner. */
#define MIRROR_BEHIND_SECONDS 5

typedef struct Mirror Mirror;

/* Both must outlive it. */
Mirror *mirror_start(KubeClient *client, Reclaim *reclaim);
void mirror_destroy(Mirror *mirror);

/* All that follows needs the lock. */
Reclaim *mirror_lock(Mirror *mirror);
void mirror_unlock(Mirror *mirror);

/* For how many seconds changes may have been missed; INFINITY before the first lists. */
double mirror_age(const Mirror *mirror);
/* Batch pods that are not bound. */
int64_t mirror_waiting(const Mirror *mirror);
/* NULL if there is none. */
const KubeNode *mirror_node(const Mirror *mirror, const char *name);
/* KubeNode, each with a reference that the array owns. */
GPtrArray *mirror_nodes(const Mirror *mirror);
/* For a node that the Reclaim has just given. It leaves is_blind false. */
OfferState mirror_offer_state(const Mirror *mirror, const ReclaimNode *node);

/* Notes that a write may be due. The mirror itself does so for nodes and batch pods. */
void mirror_note_news(Mirror *mirror);
/* Whether there was any since the last call. */
bool mirror_take_news(Mirror *mirror);
