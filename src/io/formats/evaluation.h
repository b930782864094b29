#pragma once

/* Follows a command into every script that it runs, at any depth. Afterwards each place in its
 * words has the contexts of the shells that will read it, and the restrictions of all that
 * evaluates it. */

#include "io/formats/flow.h"

/* words has a Word for each of argv. Returns why the command cannot be followed, in words that
 * follow "the script", or NULL. */
const char *evaluation_trace(Flow *flow, const GPtrArray *words);
