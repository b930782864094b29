#pragma once

/* Finds the header of a table, and how its cells are separated. */

#include "io/formats/header.h"
#include "io/formats/reading.h"
#include "io/formats/source.h"

/* Reads up to the first row. dialects ends with NULL. reading->columns is NULL, or:
 * "A,B,C" to name the columns in order, or "FIELD=HEADING,..." to rename some.
 * Gives NULL with no error if there is no header that any dialect knows. */
Header *header_find(Source *source, const Dialect *const *dialects, Reading *reading,
                    GError **error);
