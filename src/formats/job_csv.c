#include "formats/job_csv.h"

#include <math.h>

#include "model/command.h"

enum {
    JOB,
    SUBMIT,
    RUN,
    USER,
    NAME,
    QUEUE,
    START,
    END,
    LIMIT,
    CPUS,
    CPU_TIME,
    MEMORY,
    EXIT,
    CLASS,
    FIELDS
};

static const Heading headings[FIELDS + 1] = {
    [JOB] = {"job", SHAPE_WORD},
    [SUBMIT] = {"submit", SHAPE_NUMBER},
    [RUN] = {"run", SHAPE_NUMBER},
    [USER] = {"user", SHAPE_WORD},
    [NAME] = {"name", SHAPE_FREE},
    [QUEUE] = {"queue", SHAPE_WORD},
    [START] = {"start", SHAPE_NUMBER},
    [END] = {"end", SHAPE_NUMBER},
    [LIMIT] = {"limit", SHAPE_NUMBER},
    [CPUS] = {"cpus", SHAPE_NUMBER},
    [CPU_TIME] = {"cpu_time", SHAPE_NUMBER},
    [MEMORY] = {"memory", SHAPE_NUMBER},
    [EXIT] = {"exit", SHAPE_WORD},
    [CLASS] = {"class", SHAPE_WORD},
};

const Dialect job_csv_dialect = {headings, false};

static bool says_failed(const char *exit)
{
    if (!exit[strspn(exit, "0.,:")] || cell_is_unknown(exit))
        return false;
    g_autofree char *word = g_ascii_strdown(exit, -1);
    return !command_word_in(word, " ok done success completed ");
}

static LoggedJob job_of(Rows *rows)
{
    LoggedJob job = logged_blank();
    job.id = rows_text(rows, JOB);
    job.user = rows_text(rows, USER);
    job.name = rows_text(rows, NAME);
    job.queue = rows_text(rows, QUEUE);
    job.submit = rows_value(rows, SUBMIT, cell_time);
    job.start = rows_value(rows, START, cell_time);
    job.run = rows_has(rows, RUN) ? rows_value(rows, RUN, cell_duration)
                                  : rows_value(rows, END, cell_time) - job.start;
    job.limit = rows_value(rows, LIMIT, cell_duration);
    job.cpus = rows_value(rows, CPUS, cell_number);
    job.cpu_time = rows_value(rows, CPU_TIME, cell_duration);
    job.memory = rows_value(rows, MEMORY, cell_size);
    job.failed = says_failed(rows_text(rows, EXIT));
    job.is_local = !g_ascii_strcasecmp(rows_text(rows, CLASS), "local");
    return job;
}

bool job_csv_read(Rows *rows, Accounting *accounting, GError **error)
{
    bool has_span = rows_has(rows, START) && rows_has(rows, END);
    if (!rows_require(rows, (const int[]){JOB, SUBMIT, has_span ? -1 : RUN, -1}, error))
        return false;
    while (rows_next(rows, error)) {
        LoggedJob job = job_of(rows);
        if (rows_is_sound(rows) && !*job.id)
            rows_skip(rows, "no job id");
        else if (rows_is_sound(rows))
            accounting_offer(accounting, &job, rows_line(rows));
    }
    return !*error;
}
