#include "io/formats/accounting.h"

#include <math.h>

#include "io/formats/job_columns.h"
#include "io/formats/job_table.h"
#include "io/formats/jobcomp.h"
#include "io/formats/joblog.h"
#include "io/formats/json_stream.h"
#include "io/formats/pbs.h"
#include "io/formats/sacct.h"
#include "io/formats/swf.h"

/* Past these a value is damage, and would swamp every mean. */
#define LONGEST_RUN (10 * 365 * 86400.0)
#define LATEST_TIME 1e11
#define MOST_CPUS 1e9

static const struct {
    bool (*recognise)(const char *start);
    bool (*read)(Source *source, Accounting *accounting, GError **error);
} streams[] = {
    {json_stream_recognise, sacct_json_read},
    {jobcomp_recognise, jobcomp_read},
    {pbs_recognise, pbs_read},
    {swf_recognise, swf_read},
};

static const struct {
    const Dialect *dialect;
    bool (*read)(Rows *rows, Accounting *accounting, GError **error);
} tables[] = {
    {&sacct_dialect, job_table_read},
    {&job_csv_dialect, job_table_read},
    {&joblog_dialect, joblog_read},
};

static bool read_source(Source *source, Accounting *accounting, GError **error)
{
    const char *start = source_ahead(source);
    for (size_t i = 0; i < G_N_ELEMENTS(streams) && !accounting->reading->columns; i++)
        if (streams[i].recognise(start))
            return streams[i].read(source, accounting, error);

    joblog_prepare(source);
    const Dialect *dialects[G_N_ELEMENTS(tables) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        dialects[i] = tables[i].dialect;
    g_autoptr(Rows) rows = rows_open(source, dialects, accounting->reading, error);
    for (size_t i = 0; rows && i < G_N_ELEMENTS(tables); i++)
        if (rows_header(rows)->dialect == tables[i].dialect)
            return tables[i].read(rows, accounting, error);
    if (*error)
        return false;
    if (!source_line_number(source))
        return error_set(error, ERROR_USAGE, "%s is empty", accounting->file);
    error_set(error, ERROR_USAGE,
              "has no header of a job log. Name the columns in order with --columns "
              "JobID,User,..., map your headings with --columns job=ID,submit=...,run=..., or "
              "use: " SACCT_COMMAND);
    return source_blame(source, 1, error);
}

bool accounting_read(Accounting *accounting, const char *path, GError **error)
{
    g_autoptr(Source) source = source_open(path, error);
    if (!source)
        return false;
    accounting->file = source_name(source);
    accounting->processors = NAN;
    accounting->epoch = 0;
    accounting->is_dated = true;
    bool read = read_source(source, accounting, error);
    accounting->file = NULL;
    return read;
}

static const char *why_unusable(const Accounting *accounting, const LoggedJob *job)
{
    if (!(job->submit >= 0))
        return "no submit time";
    if (!(job->run > 0))
        return job->run == 0 ? "a run time of 0" : "no run time";
    if (job->run > LONGEST_RUN || fmax(job->submit, job->start) > LATEST_TIME)
        return "a run of over 10 years, or a time that cannot be in seconds";
    if (job->cpus <= 0)
        return "no processors";
    if (job->cpus > fmin(accounting->processors, MOST_CPUS))
        return "more processors than the machine has";
    return NULL;
}

void accounting_offer(Accounting *accounting, LoggedJob *job, size_t line)
{
    const char *reason = why_unusable(accounting, job);
    if (reason) {
        reading_skip(accounting->reading, reason, accounting->file, line);
        return;
    }
    job->limit = job->limit > 0 && job->limit <= LONGEST_RUN ? job->limit : NAN;
    job->start = job->start >= 0 ? job->start : NAN;
    job->cpu_time = job->cpu_time >= 0 ? job->cpu_time : NAN;
    job->memory = job->memory > 0 ? job->memory : NAN;
    job->memory_request = job->memory_request > 0 ? job->memory_request : NAN;
    accounting->take(accounting, job);
}
