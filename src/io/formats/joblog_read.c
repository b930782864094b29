#include "io/formats/joblog.h"

enum {
    EXIT,
    SIGNAL,
    COMMAND,
    SEQUENCE,
    START,
    RUN,
    HOST,
    SENT,
    RECEIVED,
    FIELDS
};

static const Heading headings[FIELDS + 1] = {
    [EXIT] = {"Exitval", SHAPE_NUMBER},     [SIGNAL] = {"Signal", SHAPE_NUMBER},
    [COMMAND] = {"Command", SHAPE_FREE},    [SEQUENCE] = {"Seq", SHAPE_NUMBER},
    [START] = {"Starttime", SHAPE_NUMBER},  [RUN] = {"JobRuntime", SHAPE_NUMBER},
    [HOST] = {"Host", SHAPE_WORD},          [SENT] = {"Send", SHAPE_NUMBER},
    [RECEIVED] = {"Receive", SHAPE_NUMBER},
};

const Dialect joblog_dialect = {.headings = headings, .is_unquoted = true};

static bool check_columns(const Rows *rows, int last, const char *file, GError **error)
{
    for (int field = 0; field <= last; field++)
        if (!rows || !rows_has(rows, field))
            return error_set(error, ERROR_USAGE, "%s:%zu: not a joblog, whose header has %s", file,
                             rows ? rows_header(rows)->line : 1, headings[field].name);
    return true;
}

static bool has_failed(Rows *rows)
{
    double exit = rows_value(rows, EXIT, cell_number);
    return rows_value(rows, SIGNAL, cell_number) != 0 || exit != 0;
}

void joblog_prepare(Source *source)
{
    /* GNU parallel logs a command's newlines as NUL, and its other controls as they are. */
    if (g_str_has_prefix(source_ahead(source), JOBLOG_HEADER "\n"))
        source_use_nul_for_newline(source);
}

bool joblog_read(Rows *rows, JobSink *sink, GError **error)
{
    if (!check_columns(rows, RUN, sink->file, error))
        return false;
    while (rows_next(rows, error)) {
        LoggedJob job = logged_blank();
        job.id = rows_text(rows, SEQUENCE);
        job.name = rows_text(rows, COMMAND);
        job.queue = rows_text(rows, HOST);
        job.submit = job.start = rows_value(rows, START, cell_time);
        job.run = rows_value(rows, RUN, cell_duration);
        job.failed = has_failed(rows);
        job.is_command = true;
        if (rows_is_sound(rows))
            job_sink_offer(sink, &job, rows_line(rows));
    }
    return !*error;
}

Succeeded *joblog_read_succeeded(const char *path, GError **error)
{
    g_autoptr(Succeeded) succeeded = succeeded_new();
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&succeeded);
    g_autoptr(Source) source = source_open(path, error);
    if (!source || !source_ahead(source)[strspn(source_ahead(source), " \t\r\n")])
        return source ? g_steal_pointer(&succeeded) : NULL;
    joblog_prepare(source);
    g_auto(Reading) reading = {0};
    g_autoptr(Rows) rows =
        rows_open(source, (const Dialect *const[]){&joblog_dialect, NULL}, &reading, error);
    if (*error || !check_columns(rows, COMMAND, path, error))
        return NULL;
    while (rows_next(rows, error))
        if (!has_failed(rows))
            succeeded_add(succeeded, rows_text(rows, COMMAND), 0);
    return *error ? NULL : g_steal_pointer(&succeeded);
}
