#pragma once

/* Job logs in any format that brim knows, told apart by their content. */

#include "io/formats/job_sink.h"

/* error must not be NULL. */
bool accounting_read(JobSink *sink, const char *path, GError **error);
