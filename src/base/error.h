#pragma once

#include <glib.h>
#include <stdbool.h>

#define BRIM_ERROR (error_domain())

typedef enum {
    ERROR_FAILED,    /* an operation failed: exit status 1 */
    ERROR_USAGE,     /* wrong usage or unreadable input: exit status 2 */
    ERROR_DISK_FULL, /* a failure that may pass once there is room */
} ErrorCode;

GQuark error_domain(void);

/* Each sets *error and returns false, so that a failure is one statement. */
bool error_set(GError **error, ErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Appends the text of errno. */
bool error_system(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

bool error_is(const GError *error, ErrorCode code);
