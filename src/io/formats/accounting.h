#pragma once

/* Job logs in any format that brim knows, told apart by their content. */

#include "io/formats/job_sink.h"
#include "io/formats/source.h"

/* error must not be NULL. */
bool accounting_read(JobSink *sink, const char *path, GError **error);
bool accounting_read_source(JobSink *sink, Source *source, GError **error);
