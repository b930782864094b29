#pragma once

/* The trace that `nextflow run -with-trace` writes, in its default or its raw form. */

#include "io/formats/job_sink.h"

extern const Dialect nextflow_dialect;

bool nextflow_read(Rows *rows, JobSink *sink, GError **error);
