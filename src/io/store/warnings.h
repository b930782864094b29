#pragma once

/* Stored data that this process could not use and went on without. Each warning is written once to
 * standard error, and kept for `brim status`. Any thread may call these. */

#include <glib.h>

/* The text follows the store's name. */
void store_warn(const char *store_name, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* For a failure that names its store itself. */
void store_warn_of(const GError *error);
/* Of all stores, oldest first. Free them with g_strfreev. */
char **store_warnings(void);
void store_forget_warnings(const char *store_name);
