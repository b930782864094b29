#include "drivers/kube/offer_rule.h"

#include <glib.h>

OfferStep offer_next_step(const OfferState *state)
{
    const OfferStep keep = {"", state->published, OFFER_KEEP};
    int64_t wanted = MAX(state->offer, state->in_use);
    bool is_contested = state->quiet_seconds < OFFER_QUIET_SECONDS;
    bool is_closed = is_contested && state->is_over && state->in_use > 0 && wanted == state->in_use;
    if (state->published < 0)
        return state->is_blind || is_closed ||
                       (is_contested && state->calm_seconds < OFFER_SETTLE_SECONDS)
                   ? keep
                   : (OfferStep){"the node had none", wanted, OFFER_PUBLISH};
    if (state->is_blind)
        return (OfferStep){"the cluster cannot be watched", -1, OFFER_WITHDRAW};
    if (is_closed)
        return (OfferStep){"the node has no more to spare", -1, OFFER_WITHDRAW};
    if (state->published < state->in_use)
        return (OfferStep){"more is in use", wanted, OFFER_REPAIR};
    if (wanted > state->published)
        return (OfferStep){"more is spare", wanted, OFFER_RAISE};
    if (wanted == state->published)
        return keep;
    return is_contested ? (OfferStep){"less is spare, and pods wait", -1, OFFER_WITHDRAW}
                        : (OfferStep){"less is spare", wanted, OFFER_LOWER};
}
