#pragma once

/* Cargo takes one wrapper for rustc, so brim's must call the user's. */

#include "base/error.h"

/* The wrapper that this command of Cargo would use, in a form that runs from any folder. It is ""
 * if there is none, and NULL, with error, if Cargo does not say. */
char *cargo_wrapper(const GPtrArray *words, GError **error);
/* Whether Cargo, or a build script, means this command for the wrapper. */
bool cargo_calls_compiler(char *const *words);
