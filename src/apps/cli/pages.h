#pragma once

/* Requests that go page by page: through the ids that they name, and for as long as the daemon says
 * that it has more. Each page is safe to repeat. */

#include "apps/cli/client.h"

typedef enum {
    IDS_AS_GIVEN,
    IDS_RISING,
    IDS_FALLING,
} IdOrder;

typedef struct {
    const char *verb;
    Request request;
    IdOrder order;        /* of the ids, if they take several pages. They are sorted in place */
    const Message *extra; /* structs to follow each request; may be NULL */
    /* Gets each reply, and the ids that it is about. May be NULL. */
    void (*take)(Message *reply, char *const *ids, void *data);
    void *data;
} Pages;

bool pages_ask(const Pages *pages, GError **error);
