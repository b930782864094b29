#pragma once

/* JSON as a tree without the members that its reader has no use for. Those are most of a pod, and
 * to pass over them is several times as quick as to build them. */

#include <jansson.h>

/* unused lists keys, which are left out at any depth; it may be NULL. NULL if the text is not JSON.
 */
json_t *lean_json_load(const char *text, size_t length, const char *const *unused);
