#pragma once

/* One spelling for shell commands that differ only in how their text is quoted: by backslashes, by
 * either kind of quotes, or through the variables of shell_quote.h. It is for comparing, not for
 * running. Commands that a shell would run differently keep different spellings. */

#include <glib.h>

GString *canonical_command(const char *line);
