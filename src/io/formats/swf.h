#pragma once

/* The Standard Workload Format of the Parallel Workloads Archive. */

#include "io/formats/accounting.h"

bool swf_recognise(const char *start);
bool swf_read(Source *source, Accounting *accounting, GError **error);
