#pragma once

/* Usage traces in any format that brim knows, told apart by their content. */

#include "base/trace.h"
#include "io/formats/metric_names.h"
#include "io/formats/reading.h"

typedef struct {
    /* Lists that NULL ends, or NULL. The first has the traces; the others have Prometheus replies
     * whose metric's name does not say what they are. */
    char *const *paths[METRIC_ROLES];
    double least_step;
    double request; /* cores, for tasks that have none; or NAN */
} TraceFiles;

/* All files make one trace, of at least one row. error must not be NULL. */
Trace *traces_read(const TraceFiles *files, Reading *reading, GError **error);
