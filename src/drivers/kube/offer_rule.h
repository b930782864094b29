#pragma once

/* The next write that brings a node's resource to its offer. It does no I/O.
 *
 * A kubelet that restarts kills the pods that do not fit into the resource, unless the node lacks
 * it altogether. The scheduler binds by the amount that it last saw, and no write can be made to
 * depend on what is bound. So while batch pods wait, the resource is never lowered:
 *
 *   published --withdraw--> absent --bindings that were under way arrive--> published, lower
 *
 * It stays absent while the node has more batch pods than it should, and others wait. Else the
 * scheduler would at once put a new pod in the place of each that ends. */

#include <stdbool.h>
#include <stdint.h>

/* A judgement: the scheduler makes 50 bindings a second, and each that arrives starts this anew. */
#define OFFER_SETTLE_SECONDS 3
/* Pods count as waiting this long after the last. A judgement: a Job soon brings its next. */
#define OFFER_QUIET_SECONDS 10

/* Amounts are in millicores. */
typedef struct {
    int64_t published; /* -1 while it is absent */
    int64_t offer;
    int64_t in_use;       /* by the pods that are bound */
    double calm_seconds;  /* since it was withdrawn, or a batch pod was bound to this node */
    double quiet_seconds; /* since any batch pod waited */
    bool is_over;         /* the node has less to spare than is in use, or may have */
    bool is_blind;        /* nobody knows any more which pods are where */
} OfferState;

/* The most urgent first. */
typedef enum {
    OFFER_REPAIR, /* more is in use than is published */
    OFFER_WITHDRAW,
    OFFER_LOWER,
    OFFER_PUBLISH, /* where it is absent */
    OFFER_RAISE,
    OFFER_KEEP,
} OfferAction;

typedef struct {
    const char *reason;
    int64_t amount; /* afterwards; -1 for none */
    OfferAction action;
} OfferStep;

OfferStep offer_next_step(const OfferState *state);
