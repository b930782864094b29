#include "formats/sacct.h"

#include <math.h>

#include "model/units.h"

enum {
    JOB_ID,
    JOB_ID_RAW,
    JOB_NAME,
    USER,
    UID,
    PARTITION,
    STATE,
    EXIT_CODE,
    SUBMIT,
    START,
    END,
    ELAPSED,
    ELAPSED_RAW,
    TIME_LIMIT,
    TIME_LIMIT_RAW,
    ALLOC_CPUS,
    N_CPUS,
    REQ_CPUS,
    N_NODES,
    REQ_MEM,
    MAX_RSS,
    TOTAL_CPU,
    ACCOUNT, /* these are not read, and only help to place a stray separator */
    COMMENT,
    WORK_DIR,
    SUBMIT_LINE,
    CONSTRAINTS,
    FIELDS
};

static const Heading headings[FIELDS + 1] = {
    [JOB_ID] = {"JobID", SHAPE_NUMBER},
    [JOB_ID_RAW] = {"JobIDRaw", SHAPE_NUMBER},
    [JOB_NAME] = {"JobName", SHAPE_FREE},
    [USER] = {"User", SHAPE_WORD},
    [UID] = {"UID", SHAPE_NUMBER},
    [PARTITION] = {"Partition", SHAPE_WORD},
    [STATE] = {"State", SHAPE_NAME},
    [EXIT_CODE] = {"ExitCode", SHAPE_NUMBER},
    [SUBMIT] = {"Submit", SHAPE_NUMBER},
    [START] = {"Start", SHAPE_NUMBER},
    [END] = {"End", SHAPE_NUMBER},
    [ELAPSED] = {"Elapsed", SHAPE_NUMBER},
    [ELAPSED_RAW] = {"ElapsedRaw", SHAPE_NUMBER},
    [TIME_LIMIT] = {"Timelimit", SHAPE_NUMBER},
    [TIME_LIMIT_RAW] = {"TimelimitRaw", SHAPE_NUMBER},
    [ALLOC_CPUS] = {"AllocCPUS", SHAPE_NUMBER},
    [N_CPUS] = {"NCPUS", SHAPE_NUMBER},
    [REQ_CPUS] = {"ReqCPUS", SHAPE_NUMBER},
    [N_NODES] = {"NNodes", SHAPE_NUMBER},
    [REQ_MEM] = {"ReqMem", SHAPE_NUMBER},
    [MAX_RSS] = {"MaxRSS", SHAPE_NUMBER},
    [TOTAL_CPU] = {"TotalCPU", SHAPE_NUMBER},
    [ACCOUNT] = {"Account", SHAPE_WORD},
    [COMMENT] = {"Comment", SHAPE_FREE},
    [WORK_DIR] = {"WorkDir", SHAPE_FREE},
    [SUBMIT_LINE] = {"SubmitLine", SHAPE_FREE},
    [CONSTRAINTS] = {"Constraints", SHAPE_FREE},
};

const Dialect sacct_dialect = {headings, true};

/* A job waits here for its steps. */
typedef struct {
    GStringChunk *text;
    LoggedJob job;
    const char *state;
    size_t line; /* 0 while there is none */
    double step_cpu_time;
} Held;

static bool is_whole(const char *text, GError **error)
{
    return !g_str_has_suffix(text, "+") ||
           error_set(error, ERROR_USAGE, "'%.60s' was cut to fit its column; use sacct -P", text);
}

/* Slurm leaves out the hours of a short time. */
static bool parse_clock(const char *text, Spelling *spelling, double *seconds, GError **error)
{
    const char *colon = strchr(text, ':');
    g_autofree char *full = g_strconcat(colon && !strchr(colon + 1, ':') ? "0:" : "", text, NULL);
    if (g_ascii_isalpha(*text) && g_str_has_suffix(text, "+"))
        return cell_duration("", spelling, seconds, error);
    return is_whole(text, error) && cell_duration(full, spelling, seconds, error);
}

/* 12K, 1.50G. Old releases add n or c, for each node or core, and sometimes a question mark. */
static bool parse_scaled(const char *text, Spelling *spelling, double *value, GError **error)
{
    size_t length = strlen(text);
    length -= g_ascii_isdigit(*text) && strchr("nc?", text[length - 1]);
    g_autofree char *bare = g_strndup(text, strchr(text, '+') ? 0 : length);
    return cell_size(bare, spelling, value, error);
}

static double first_known(Rows *rows, int first, int last, CellParser *parse)
{
    double value = NAN;
    for (int field = first; field <= last && !(value > 0); field++)
        value = fmax(value, rows_value(rows, field, parse));
    return value;
}

static double memory_asked(Rows *rows, double cpus)
{
    const char *text = rows_text(rows, REQ_MEM);
    double each = rows_value(rows, REQ_MEM, parse_scaled);
    if (g_str_has_suffix(text, "n"))
        return each * fmax(rows_value(rows, N_NODES, parse_scaled), 1);
    return g_str_has_suffix(text, "c") ? each * cpus : each;
}

static const char *state_of(const Rows *rows)
{
    const char *exit_code = rows_text(rows, EXIT_CODE);
    if (*rows_text(rows, STATE))
        return rows_text(rows, STATE);
    if (rows_has(rows, END) && cell_is_unknown(rows_text(rows, END)))
        return "RUNNING";
    return exit_code[strspn(exit_code, "0:")] ? "FAILED" : "COMPLETED";
}

static void hold(Held *held, Rows *rows, const char *id)
{
    LoggedJob *job = &held->job;
    *job = logged_blank();
    g_string_chunk_clear(held->text);
    job->id = g_string_chunk_insert(held->text, id);
    job->user =
        g_string_chunk_insert(held->text, rows_text(rows, rows_has(rows, USER) ? USER : UID));
    job->name = g_string_chunk_insert(held->text, rows_text(rows, JOB_NAME));
    job->queue = g_string_chunk_insert(held->text, rows_text(rows, PARTITION));
    job->submit = rows_value(rows, SUBMIT, cell_time);
    job->start = rows_value(rows, START, cell_time);
    job->run = rows_has(rows, ELAPSED_RAW) ? rows_value(rows, ELAPSED_RAW, cell_number)
               : rows_has(rows, ELAPSED)   ? rows_value(rows, ELAPSED, parse_clock)
                                           : rows_value(rows, END, cell_time) - job->start;
    if (!rows_has(rows, START))
        job->start = rows_value(rows, END, cell_time) - job->run;
    job->limit = rows_has(rows, TIME_LIMIT_RAW) ? 60 * rows_value(rows, TIME_LIMIT_RAW, cell_number)
                                                : rows_value(rows, TIME_LIMIT, parse_clock);
    job->cpus = first_known(rows, ALLOC_CPUS, REQ_CPUS, parse_scaled);
    job->cpu_time = rows_value(rows, TOTAL_CPU, parse_clock);
    job->memory = rows_value(rows, MAX_RSS, parse_scaled);
    job->memory_request = memory_asked(rows, job->cpus);
    held->state = g_string_chunk_insert(held->text, state_of(rows));
    held->step_cpu_time = 0;
    held->line = rows_is_sound(rows) ? rows_line(rows) : 0;
}

static void fold_step(Held *held, Rows *rows, const char *id)
{
    size_t length = strcspn(id, ".");
    if (!held->line || strlen(held->job.id) != length || strncmp(held->job.id, id, length) != 0) {
        rows_skip(rows, "a step that does not follow its job");
        return;
    }
    held->job.memory = fmax(held->job.memory, rows_value(rows, MAX_RSS, parse_scaled));
    held->step_cpu_time += fmax(rows_value(rows, TOTAL_CPU, parse_clock), 0);
}

static void release(Held *held, Accounting *accounting)
{
    held->job.cpu_time = fmax(held->job.cpu_time, held->step_cpu_time);
    if (held->line)
        sacct_offer(accounting, &held->job, held->state, held->line);
}

void sacct_offer(Accounting *accounting, LoggedJob *job, const char *state, size_t line)
{
    static const char *const unended[] = {"PEND", "RUNN", "SUSP", "CONF", "COMPLETI", "STOP"};
    for (size_t i = 0; i < G_N_ELEMENTS(unended); i++) {
        if (!g_ascii_strncasecmp(state, unended[i], strlen(unended[i]))) {
            reading_skip(accounting->reading, SKIP_NOT_ENDED, accounting->file, line);
            return;
        }
    }
    job->failed = g_ascii_strncasecmp(state, "COMP", 4) != 0;
    /* Without the steps, sacct says 0. */
    job->cpu_time = job->cpu_time > 0 ? job->cpu_time : NAN;
    accounting_offer(accounting, job, line);
}

static bool check_columns(const Rows *rows, const Accounting *accounting, GError **error)
{
    const char *missing[4] = {0}, **next = missing;
    if (!rows_has(rows, JOB_ID) && !rows_has(rows, JOB_ID_RAW))
        *next++ = "JobID";
    if (!rows_has(rows, SUBMIT))
        *next++ = "Submit";
    if (!rows_has(rows, ELAPSED) && !rows_has(rows, ELAPSED_RAW) &&
        !(rows_has(rows, START) && rows_has(rows, END)))
        *next++ = "Elapsed";
    g_autofree char *list = g_strjoinv(" and ", (char **)missing);
    return !*list || error_set(error, ERROR_USAGE, "%s:%zu: lacks %s; get what brim needs with: %s",
                               accounting->file, rows_header(rows)->line, list, SACCT_COMMAND);
}

bool sacct_read(Rows *rows, Accounting *accounting, GError **error)
{
    if (!check_columns(rows, accounting, error))
        return false;
    g_autoptr(GStringChunk) text = g_string_chunk_new(1024);
    Held held = {.text = text};
    while (rows_next(rows, error)) {
        const char *id = rows_text(rows, rows_has(rows, JOB_ID) ? JOB_ID : JOB_ID_RAW);
        if (!g_ascii_isdigit(*id)) {
            rows_refuse(rows, "'%.60s' is not a job id", id);
        } else if (strchr(id, '.') || strchr(rows_text(rows, JOB_ID_RAW), '.')) {
            fold_step(&held, rows, id);
        } else {
            release(&held, accounting);
            hold(&held, rows, id);
        }
    }
    if (!*error)
        release(&held, accounting);
    return !*error;
}
