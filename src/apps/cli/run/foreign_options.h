#pragma once

/* The options of GNU parallel and xargs that brim spells otherwise, or lacks. A name has its
 * dashes. */

#include "base/error.h"

/* brim's name for it; "" if it asks for what brim does anyway; NULL if it is no synonym. */
const char *foreign_option_synonym(const char *name);
/* Sets the error for an option that brim does not have. Returns false. */
bool foreign_option_refuse(const char *name, GError **error);
