#pragma once

/* Reports a failure that repeats once, and then its end. Zeroed memory has had none. */

#include "base/error.h"

typedef struct {
    bool is_present;
} Trouble;

/* Call it after each attempt, with NULL for one that worked. doing is such as "reading usage". */
void trouble_note(Trouble *trouble, const char *doing, const GError *error);
