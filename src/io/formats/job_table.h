#pragma once

/* Reads a table of either dialect of job_columns.h. Steps are folded into their job. */

#include "io/formats/job_sink.h"

bool job_table_read(Rows *rows, JobSink *sink, GError **error);
