#pragma once

/* The Standard Workload Format of the Parallel Workloads Archive. */

#include "io/formats/job_sink.h"

bool swf_recognise(const char *start);
bool swf_read(Source *source, JobSink *sink, GError **error);
