#pragma once

/* Text that munge has signed. It proves which user sent it, but not from where. A socket of NULL
 * is munge's usual one. */

#include "base/error.h"

/* NULL, with error, also for text that was seen before or is stale. */
char *signed_open(const char *socket, const char *credential, int64_t *user, GError **error);
char *signed_seal(const char *socket, const char *text, GError **error);

typedef struct {
    const char *server; /* HOST:PORT */
    const char *from;   /* the local address to send from; NULL for any */
    const char *socket;
} SignedRoute;

/* Posts the text, and gives the answer. A refusal's text becomes the error. */
char *signed_post(const SignedRoute *route, const char *path, const char *text, GError **error);
