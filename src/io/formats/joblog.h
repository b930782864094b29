#pragma once

#include <stdint.h>

#include "io/formats/job_sink.h"
#include "io/formats/succeeded.h"

/* The job log of GNU parallel: a header, then one tab-separated row for each ended job. */
typedef struct Joblog Joblog;

#define JOBLOG_HEADER "Seq\tHost\tStarttime\tJobRuntime\tSend\tReceive\tExitval\tSignal\tCommand"

typedef struct {
    int64_t number;   /* from 1, in input order */
    const char *host; /* NULL for this machine */
    double started;   /* Unix time */
    double seconds;
    int64_t output_bytes;
    int exit;   /* 0 when a signal ended it */
    int signal; /* or 0 */
    const char *command;
} JoblogRow;

/* Starts a new log, or with append continues the one at path, if there is one. */
Joblog *joblog_open(const char *path, bool append, GError **error);
/* Writes the whole row or none of it. */
bool joblog_write(Joblog *log, const JoblogRow *row, GError **error);
void joblog_destroy(Joblog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Joblog, joblog_destroy)

extern const Dialect joblog_dialect;

/* Call it before any line is read. It does nothing unless the source is a joblog. */
void joblog_prepare(Source *source);
bool joblog_read(Rows *rows, JobSink *sink, GError **error);
/* The command of every row that succeeded; none if there is no such file. */
Succeeded *joblog_read_succeeded(const char *path, GError **error);
