#include "io/formats/accounting.h"

#include <math.h>

#include "io/formats/job_columns.h"
#include "io/formats/job_table.h"
#include "io/formats/jobcomp.h"
#include "io/formats/joblog.h"
#include "io/formats/json_stream.h"
#include "io/formats/nextflow.h"
#include "io/formats/pbs.h"
#include "io/formats/sacct.h"
#include "io/formats/snakemake.h"
#include "io/formats/swf.h"

static const struct {
    bool (*recognise)(const char *start);
    bool (*read)(Source *source, JobSink *sink, GError **error);
} streams[] = {
    {snakemake_json_recognise, snakemake_json_read},
    {json_stream_recognise, sacct_json_read},
    {jobcomp_recognise, jobcomp_read},
    {pbs_recognise, pbs_read},
    {swf_recognise, swf_read},
};

static const struct {
    const Dialect *dialect;
    bool (*read)(Rows *rows, JobSink *sink, GError **error);
} tables[] = {
    {&sacct_dialect, job_table_read},     {&job_csv_dialect, job_table_read},
    {&joblog_dialect, joblog_read},       {&nextflow_dialect, nextflow_read},
    {&snakemake_dialect, snakemake_read},
};

static bool read_source(Source *source, JobSink *sink, GError **error)
{
    const char *start = source_ahead(source);
    for (size_t i = 0; i < G_N_ELEMENTS(streams) && !sink->reading->columns; i++)
        if (streams[i].recognise(start))
            return streams[i].read(source, sink, error);

    joblog_prepare(source);
    const Dialect *dialects[G_N_ELEMENTS(tables) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        dialects[i] = tables[i].dialect;
    g_autoptr(Rows) rows = rows_open(source, dialects, sink->reading, error);
    for (size_t i = 0; rows && i < G_N_ELEMENTS(tables); i++)
        if (rows_header(rows)->dialect == tables[i].dialect)
            return tables[i].read(rows, sink, error);
    if (*error)
        return false;
    if (!source_line_number(source))
        return error_set(error, ERROR_USAGE, "%s is empty", sink->file);
    error_set(error, ERROR_USAGE,
              "has no header of a job log. Name the columns in order with --columns "
              "JobID,User,..., map your headings with --columns job=ID,submit=...,run=..., or "
              "use: " SACCT_COMMAND);
    return source_blame(source, 1, error);
}

bool accounting_read(JobSink *sink, const char *path, GError **error)
{
    g_autoptr(Source) source = source_open(path, error);
    return source && accounting_read_source(sink, source, error);
}

bool accounting_read_source(JobSink *sink, Source *source, GError **error)
{
    sink->file = source_name(source);
    sink->processors = NAN;
    sink->epoch = 0;
    sink->is_dated = true;
    bool read = read_source(source, sink, error);
    sink->file = NULL;
    return read;
}
