#pragma once

/* The options that a user passes on to srun. */

#include "base/allocation.h"
#include "base/error.h"

/* Makes each option one word, and those that brim looks at "--name=value". It refuses those that
 * would change how the worker is started or joined. */
char **srun_options_normalise(char *const *words, GError **error);
/* The value of the last of the options with these names, which have a space on each side; "" for
 * one with no value, and NULL if none is there. */
const char *srun_options_value(char *const *options, const char *names);
/* Notes in the target which parts of an allocation's size the options fix. */
void srun_options_read(char *const *options, SlurmTarget *target);
