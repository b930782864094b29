#include "base/error.h"

#include <errno.h>

GQuark error_domain(void)
{
    return g_quark_from_static_string("brim");
}

bool error_set(GError **error, ErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(BRIM_ERROR, (int)code, format, arguments));
    va_end(arguments);
    return false;
}

bool error_system(GError **error, const char *format, ...)
{
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    ErrorCode code = cause == ENOSPC || cause == EDQUOT ? ERROR_DISK_FULL : ERROR_FAILED;
    return error_set(error, code, "%s: %s", what, g_strerror(cause));
}

bool error_is(const GError *error, ErrorCode code)
{
    return g_error_matches(error, BRIM_ERROR, (int)code);
}
