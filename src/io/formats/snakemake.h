#pragma once

/* The files that a Snakemake rule's `benchmark:` names: tables or JSON Lines, plain or extended.
 * They hold no dates, so each job is taken to have ended when its file was written. */

#include "io/formats/job_sink.h"

/* On a cluster, up to two processes of Snakemake run inside each job, and a benchmark leaves them
 * out. One of version 7 takes 72 MiB. */
#define SNAKEMAKE_BYTES (150 * 0x1p20)

extern const Dialect snakemake_dialect;

bool snakemake_read(Rows *rows, JobSink *sink, GError **error);

bool snakemake_json_recognise(const char *start);
bool snakemake_json_read(Source *source, JobSink *sink, GError **error);
