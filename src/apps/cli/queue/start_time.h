#pragma once

#include "base/error.h"

/* The Unix time that --at names: the next 22:30 or 22:30:05, 2030-01-31 with or without such a
 * time, or +2h from now. */
bool start_time_parse(const char *text, double now, double *time, GError **error);
