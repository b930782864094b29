#pragma once

#include <stdint.h>

#include "base/error.h"

/* Parsers of what people type. Errors are ERROR_USAGE, and show a value that would do. */
bool units_parse_count(const char *text, int64_t least, int64_t most, int64_t *count,
                       GError **error);
bool units_parse_cores(const char *text, double *cores, GError **error);      /* 2, 0.5 */
bool units_parse_duration(const char *text, double *seconds, GError **error); /* 90, 1h30m */
bool units_parse_size(const char *text, double *bytes, GError **error);       /* 512M, 2GiB */
bool units_parse_share(const char *text, double *share, GError **error);      /* 0.01, 1% */

/* Short text that is returned by value, for use within one statement: printf("%s",
 * units_size(n).text). NAN gives "?". */
typedef struct {
    char text[32];
} Shown;

Shown units_duration(double seconds);  /* 40ms, 2.5s, 42s, 3m05s, 2h10m, 3d04h */
Shown units_count(double count);       /* 12, 28,489 */
Shown units_size(double bytes);        /* 0 B, 512 KiB, 1.5 GiB */
Shown units_energy(double joules);     /* 0.3 J, 850 J, 1.2 Wh, 40 kWh */
Shown units_share(double share);       /* 0%, 0.03%, 1%, 7.5%, 100% */
Shown units_named_cores(double cores); /* 1 core, 2 cores */
Shown units_cores(double cores);       /* 0.01, 0.25, 1, 1.9, 16 */
