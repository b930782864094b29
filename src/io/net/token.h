#pragma once

/* The secrets that callers over HTTP prove themselves with. */

#include "base/error.h"

char *token_read(const char *path, GError **error);
/* The same, but it makes the file if there is none. */
char *token_read_or_make(const char *path, GError **error);
/* Compares in constant time. given may be NULL. */
bool token_is(const char *token, const char *given);
/* These two take an Authorization header, which may be NULL. The second is for a password in a URL,
 * with any user's name. */
bool token_is_bearer(const char *token, const char *header);
bool token_is_password(const char *token, const char *header);
