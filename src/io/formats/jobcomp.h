#pragma once

/* The log of Slurm's jobcomp/filetxt plugin: a line of pairs for each job or attempt that ended. */

#include "io/formats/job_sink.h"

bool jobcomp_recognise(const char *start);
bool jobcomp_read(Source *source, JobSink *sink, GError **error);
