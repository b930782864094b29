#pragma once

#include "apps/daemon/state.h"

/* A request is a verb, a Request, and whatever more the verb takes. */
void requests_handle(Daemon *daemon, Peer *peer, Message *message);
