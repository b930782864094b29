#pragma once

/* The scheduler's extender, over HTTP on a thread of its own. A caller without the token is refused
 * before its body is read. Where brim cannot judge, it answers with an error, and the scheduler
 * goes on as it would without an extender. */

#include "drivers/kube/lease.h"
#include "drivers/kube/mirror.h"

/* The largest body. A judgement: without its cache the scheduler sends some 500 whole nodes, each
 * of up to 30 KB. */
#define EXTENDER_MOST_BYTES (32 << 20)

/* All of it must outlive the extender. */
typedef struct {
    const char *address;
    const char *token;
    const char *certificate; /* this and the next are PEM, or NULL for plain HTTP */
    const char *key;
    Mirror *mirror;
    Lease *lease; /* NULL for a dry run, in which every pod passes */
    bool (*is_healthy)(void *data);
    void *data;
} ExtenderSetup;

typedef struct Extender Extender;

Extender *extender_listen(const ExtenderSetup *setup, GError **error);
void extender_destroy(Extender *extender);
const char *extender_address(const Extender *extender);
/* Requests without the token, since it started. Any thread may ask. */
int64_t extender_unknown_callers(const Extender *extender);
