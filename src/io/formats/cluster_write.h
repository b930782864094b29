#pragma once

/* Putting one node's row into a cluster file. */

#include "base/error.h"
#include "base/node.h"

/* To call before long work: the file is missing, empty or sound, and can be written. The
 * node needs only its name. */
bool cluster_check_writable(const char *path, const Node *node, GError **error);
/* Replaces the file with one of this node alone. */
bool cluster_write_alone(const char *path, const Node *node, GError **error);
/* Adds the row, or replaces what it knows of the one with that name. The rest of the file, its
 * separator, decimal mark and line endings stay. Many nodes may do this at once. */
bool cluster_write_node(const char *path, const Node *node, GError **error);
