#include "io/formats/nextflow.h"

#include <math.h>

#include "base/command.h"
#include "io/formats/text.h"

/* 128 and a signal: SIGKILL from the OOM killer, and the SIGUSR2 that Nextflow asks a batch
 * scheduler to send shortly before the time limit. */
#define EXIT_OUT_OF_MEMORY 137
#define EXIT_TIMED_OUT 140

enum {
    REAL_TIME,
    HASH,
    TASK,
    PROCESS,
    NAME,
    QUEUE,
    STATUS,
    EXIT,
    SUBMIT,
    START,
    COMPLETE,
    DURATION,
    LIMIT,
    CPUS,
    CPU_PERCENT,
    MEMORY_REQUEST,
    PEAK_MEMORY,
    FIELDS
};

static const Heading headings[FIELDS + 1] = {
    [REAL_TIME] = {"realtime", SHAPE_NUMBER},
    [HASH] = {"hash", SHAPE_WORD},
    [TASK] = {"task_id", SHAPE_NUMBER},
    [PROCESS] = {"process", SHAPE_WORD},
    [NAME] = {"name", SHAPE_FREE},
    [QUEUE] = {"queue", SHAPE_WORD},
    [STATUS] = {"status", SHAPE_NAME},
    [EXIT] = {"exit", SHAPE_NUMBER},
    [SUBMIT] = {"submit", SHAPE_NUMBER},
    [START] = {"start", SHAPE_NUMBER},
    [COMPLETE] = {"complete", SHAPE_NUMBER},
    [DURATION] = {"duration", SHAPE_NUMBER},
    [LIMIT] = {"time", SHAPE_NUMBER},
    [CPUS] = {"cpus", SHAPE_NUMBER},
    [CPU_PERCENT] = {"%cpu", SHAPE_NUMBER},
    [MEMORY_REQUEST] = {"memory", SHAPE_NUMBER},
    [PEAK_MEMORY] = {"peak_rss", SHAPE_NUMBER},
};

const Dialect nextflow_dialect = {.headings = headings, .needs_first_field = true};

/* The raw form counts in milliseconds. */
static bool parse_duration(const char *text, Spelling *spelling, double *seconds, GError **error)
{
    spelling->unit = spelling->unit ? spelling->unit : "ms";
    return cell_duration(text, spelling, seconds, error);
}

static bool parse_time(const char *text, Spelling *spelling, double *seconds, GError **error)
{
    spelling->unit = spelling->unit ? spelling->unit : "ms";
    return cell_time(text, spelling, seconds, error);
}

static bool parse_percent(const char *text, Spelling *spelling, double *share, GError **error)
{
    g_autofree char *bare = g_strndup(text, strlen(text) - (size_t)g_str_has_suffix(text, "%"));
    bool is_read = cell_number(g_strchomp(bare), spelling, share, error);
    *share /= 100;
    return is_read;
}

/* A task's name is its process, and then its tag or number in brackets. */
static char *process_of(const Rows *rows)
{
    char *name =
        text_plain_spaces(g_strdup(rows_text(rows, rows_has(rows, PROCESS) ? PROCESS : NAME)));
    char *tag = strstr(name, " (");
    if (tag)
        *tag = '\0';
    return name;
}

static double first_known(double a, double b)
{
    return isnan(a) ? b : a;
}

/* duration runs from the submission to the end, and realtime is the script's own. */
static void read_times(Rows *rows, LoggedJob *job)
{
    double real = rows_value(rows, REAL_TIME, parse_duration);
    double duration = rows_value(rows, DURATION, parse_duration);
    double submit = rows_value(rows, SUBMIT, parse_time);
    double start = rows_value(rows, START, parse_time);
    double end = first_known(rows_value(rows, COMPLETE, parse_time), submit + duration);
    /* A brief task may have a realtime of 0, and a killed one none. */
    job->run = real > 0 ? real : first_known(end - start, real);
    job->start = first_known(start, end - job->run);
    job->submit = first_known(submit, first_known(end - duration, job->start));
    job->cpu_time = rows_value(rows, CPU_PERCENT, parse_percent) * real;
    job->limit = rows_value(rows, LIMIT, parse_duration);
}

static void read_task(Rows *rows, JobSink *sink, size_t number)
{
    g_autofree char *process = process_of(rows), *place = g_strdup_printf("%zu", number);
    g_autofree char *status = g_ascii_strdown(rows_text(rows, STATUS), -1);
    LoggedJob job = logged_blank();
    /* A resumed run lists a cached task again, with the same hash and another task_id. */
    job.id = rows_text(rows, cell_is_unknown(rows_text(rows, HASH)) ? TASK : HASH);
    job.id = *job.id ? job.id : place;
    job.name = process;
    job.queue = cell_is_unknown(rows_text(rows, QUEUE)) ? "" : rows_text(rows, QUEUE);
    job.workflow = WORKFLOW_NEXTFLOW;
    read_times(rows, &job);
    job.submit = sink->is_dated ? job.submit : 0;
    job.cpus = job.cpus_request = rows_value(rows, CPUS, cell_number);
    job.memory = rows_value(rows, PEAK_MEMORY, cell_size);
    job.memory_request = rows_value(rows, MEMORY_REQUEST, cell_size);
    double exit = rows_value(rows, EXIT, cell_number);
    job.failed = *status ? !command_word_in(status, " completed cached ") : exit > 0;
    job.is_out_of_memory = exit == EXIT_OUT_OF_MEMORY && !g_str_equal(status, "aborted");
    job.is_timed_out = exit == EXIT_TIMED_OUT;
    if (!rows_is_sound(rows))
        return;
    if (command_word_in(status, " new submitted running "))
        rows_skip(rows, SKIP_NOT_ENDED);
    else if (!*process)
        rows_skip(rows, "no process");
    else
        job_sink_offer(sink, &job, rows_line(rows));
}

bool nextflow_read(Rows *rows, JobSink *sink, GError **error)
{
    if (!rows_require(rows, (const int[]){rows_has(rows, PROCESS) ? PROCESS : NAME, -1}, error))
        return false;
    sink->is_dated = rows_has(rows, SUBMIT) || rows_has(rows, START) || rows_has(rows, COMPLETE);
    for (size_t number = 1; rows_next(rows, error); number++)
        read_task(rows, sink, number);
    return !*error;
}
