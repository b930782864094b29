#include "io/formats/job_table.h"

#include <math.h>

#include "base/command.h"
#include "io/formats/job_columns.h"
#include "io/formats/sacct.h"

/* Slurm 17 could leave this flag, for a request by the core, in the number of mebibytes. */
#define PER_CPU_FLAG (0x1p31 * 0x1p20)

#define FIRST(rows, ...) rows_first(rows, (const int[]){__VA_ARGS__, -1})

/* Which field gives each value, where several could. */
typedef struct {
    int id, user, name, queue, run, limit, cpus, cpu_time, memory, exit;
} Choice;

typedef struct {
    Rows *rows;
    JobSink *sink;
    bool is_sacct;
    Choice from;

    /* A job waits here for its steps. */
    GStringChunk *text;
    LoggedJob job;
    const char *written_id;
    bool has_ended;
    size_t line;   /* 0 while there is none */
    GArray *steps; /* StepUsage */

    size_t bare_limits; /* jobs whose limit has no unit, under a heading that implies none */
    size_t overruns;    /* those of them that ran for over twice as many seconds */
} Reader;

static Choice choose(const Rows *rows, bool is_sacct)
{
    Choice from = {
        .id = FIRST(rows, JOB_JOB, JOB_ID, JOB_ID_RAW),
        .user = FIRST(rows, JOB_USER, JOB_UID),
        .name = FIRST(rows, JOB_NAME, JOB_SLURM_NAME),
        .queue = FIRST(rows, JOB_QUEUE, JOB_PARTITION),
        .run = FIRST(rows, JOB_RUN, JOB_ELAPSED_RAW, JOB_ELAPSED),
        .limit = FIRST(rows, JOB_LIMIT, JOB_TIME_LIMIT_RAW, JOB_TIME_LIMIT),
        .cpus = FIRST(rows, JOB_CPUS, JOB_ALLOC_CPUS, JOB_N_CPUS, JOB_REQ_CPUS),
        .cpu_time = FIRST(rows, JOB_TOTAL_CPU, JOB_CPU_TIME),
        .memory = FIRST(rows, JOB_MEMORY, JOB_MAX_RSS),
        .exit = FIRST(rows, JOB_EXIT, JOB_EXIT_CODE),
    };
    /* sacct's CPUTime is what was allocated, not what was used. */
    const Header *header = rows_header(rows);
    if (from.cpu_time == JOB_CPU_TIME && !header->is_mapped[JOB_CPU_TIME] &&
        (is_sacct || rows_has(rows, JOB_ELAPSED)) &&
        !g_ascii_strcasecmp(header->names[header->columns[JOB_CPU_TIME]], "CPUTime"))
        from.cpu_time = JOB_TOTAL_CPU;
    return from;
}

static double time_of(const Reader *reader, int field)
{
    return rows_value(reader->rows, field, reader->is_sacct ? sacct_time : cell_time);
}

static double duration_of(const Reader *reader, int field)
{
    if (field == JOB_ELAPSED_RAW || field == JOB_TIME_LIMIT_RAW)
        return rows_value(reader->rows, field, cell_number) * (field == JOB_ELAPSED_RAW ? 1 : 60);
    bool is_slurms = reader->is_sacct || field == JOB_TOTAL_CPU || field == JOB_AVE_CPU;
    return rows_value(reader->rows, field, is_slurms ? sacct_clock : cell_duration);
}

static double cpus_of(const Reader *reader)
{
    Rows *rows = reader->rows;
    if (reader->from.cpus == JOB_CPUS && rows_has(rows, JOB_CPUS))
        return rows_value(rows, JOB_CPUS, cell_number);
    bool is_asked =
        reader->from.cpus == JOB_REQ_CPUS && !rows_header(rows)->is_mapped[JOB_REQ_CPUS];
    double cpus = is_asked ? rows_value(rows, JOB_ALLOC_TRES, sacct_tres_cpus)
                           : rows_value(rows, reader->from.cpus, sacct_scaled);
    for (int field = JOB_ALLOC_CPUS; field <= JOB_REQ_CPUS && !(cpus > 0); field++)
        cpus = fmax(cpus, rows_value(rows, field, sacct_scaled));
    for (int field = JOB_ALLOC_TRES; field <= JOB_REQ_TRES && !(cpus > 0); field++)
        cpus = fmax(cpus, rows_value(rows, field, sacct_tres_cpus));
    return cpus;
}

static double nodes_of(Rows *rows)
{
    double nodes = rows_value(rows, JOB_N_NODES, sacct_scaled);
    return nodes > 0
               ? nodes
               : rows_value(rows, FIRST(rows, JOB_ALLOC_TRES, JOB_REQ_TRES), sacct_tres_nodes);
}

static double memory_asked(Rows *rows, const LoggedJob *job)
{
    if (rows_has(rows, JOB_MEMORY_REQUEST))
        return rows_value(rows, JOB_MEMORY_REQUEST, cell_size);
    const char *text = rows_text(rows, JOB_REQ_MEM);
    double each = rows_value(rows, JOB_REQ_MEM, sacct_scaled);
    /* A request of 0 is one for all the memory of the nodes. */
    if (!(each > 0)) {
        double asked = rows_value(rows, JOB_REQ_TRES, sacct_tres_memory);
        return asked > 0 ? asked : rows_value(rows, JOB_ALLOC_TRES, sacct_tres_memory);
    }
    if (each >= PER_CPU_FLAG)
        return (each - PER_CPU_FLAG) * job->cpus;
    if (g_str_has_suffix(text, "n"))
        return each * fmax(job->nodes, 1);
    return g_str_has_suffix(text, "c") ? each * job->cpus : each;
}

static bool has_own_memory(const Reader *reader)
{
    return reader->from.memory == JOB_MEMORY && rows_has(reader->rows, JOB_MEMORY);
}

static StepUsage usage_of(const Reader *reader)
{
    Rows *rows = reader->rows;
    bool is_total = has_own_memory(reader);
    return (StepUsage){
        .tasks = rows_value(rows, JOB_N_TASKS, sacct_scaled),
        .memory = is_total ? rows_value(rows, JOB_MEMORY, cell_size)
                           : rows_value(rows, JOB_USED_TRES, sacct_tres_memory),
        .task_memory = is_total ? NAN : rows_value(rows, JOB_MAX_RSS, sacct_scaled),
        .mean_task_memory = rows_value(rows, JOB_AVE_RSS, sacct_scaled),
        .cpu_time = duration_of(reader, reader->from.cpu_time),
        .sampled_cpu_time = rows_value(rows, JOB_USED_TRES, sacct_tres_cpu_time),
        .mean_task_cpu_time = duration_of(reader, JOB_AVE_CPU),
        .busy_gpus = rows_value(rows, JOB_USED_TRES, sacct_tres_busy_gpus),
    };
}

static bool says_success(const char *text)
{
    if (!text[strspn(text, "0.,:")] || cell_is_unknown(text) || sacct_is_completed(text))
        return true;
    g_autofree char *word = g_ascii_strdown(text, -1);
    return command_word_in(word, " ok done success succeeded finished ended pass passed cd ");
}

static bool has_failed(const Reader *reader)
{
    const char *state = rows_text(reader->rows, JOB_STATE);
    bool exits_badly = !says_success(rows_text(reader->rows, reader->from.exit));
    if (reader->is_sacct)
        return *state ? !says_success(state) : exits_badly;
    /* A number or a single letter means one thing to one scheduler, and another to the next. */
    return exits_badly || (g_ascii_isalpha(*state) && state[1] && !says_success(state));
}

static bool has_ended(const Reader *reader)
{
    const char *state = rows_text(reader->rows, JOB_STATE);
    if (*state || !reader->is_sacct || !rows_has(reader->rows, JOB_END))
        return sacct_has_ended(state);
    return !cell_is_unknown(rows_text(reader->rows, JOB_END));
}

/* Fixed-width text ends in + where it did not fit. */
static bool is_cut(const Reader *reader, const char *text)
{
    return !rows_header(reader->rows)->separator && g_str_has_suffix(text, "+");
}

static const char *hold_text(const Reader *reader, int field)
{
    return g_string_chunk_insert(reader->text, rows_text(reader->rows, field));
}

static void hold_id(Reader *reader)
{
    Rows *rows = reader->rows;
    LoggedJob *job = &reader->job;
    job->id = reader->written_id = hold_text(reader, reader->from.id);
    const char *raw = rows_text(rows, JOB_ID_RAW), *task = rows_text(rows, JOB_ARRAY_TASK);
    if (is_cut(reader, job->id) && *raw && !is_cut(reader, raw)) {
        job->id = hold_text(reader, JOB_ID_RAW);
    } else if (is_cut(reader, job->id) && job->run > 0) {
        rows_refuse(rows, "JobID '%.60s' was cut to fit its column; use sacct -P", job->id);
    } else if (*job->id && g_ascii_isdigit(*task) && !strpbrk(job->id, "_[")) {
        g_autofree char *both = g_strconcat(job->id, "_", task, NULL);
        job->id = g_string_chunk_insert(reader->text, both);
    }
}

static double run_of(const Reader *reader, double start)
{
    return rows_has(reader->rows, reader->from.run) ? duration_of(reader, reader->from.run)
                                                    : time_of(reader, JOB_END) - start;
}

static void hold_times(Reader *reader)
{
    LoggedJob *job = &reader->job;
    job->submit = time_of(reader, JOB_SUBMIT);
    job->start = time_of(reader, JOB_START);
    job->run = run_of(reader, job->start);
    if (!rows_has(reader->rows, JOB_START))
        job->start = time_of(reader, JOB_END) - job->run;
    job->limit = duration_of(reader, reader->from.limit);
    const Header *header = rows_header(reader->rows);
    const char *limit = rows_text(reader->rows, JOB_TIME_LIMIT);
    if (reader->from.limit == JOB_TIME_LIMIT && job->limit > 0 && job->run > 0 &&
        !limit[strspn(limit, G_CSET_DIGITS ".,")] &&
        !header->units[header->columns[JOB_TIME_LIMIT]]) {
        reader->bare_limits++;
        reader->overruns += job->run > 2 * job->limit;
    }
}

static void hold_names(Reader *reader)
{
    LoggedJob *job = &reader->job;
    job->user = hold_text(reader, reader->from.user);
    job->name = hold_text(reader, reader->from.name);
    job->queue = hold_text(reader, reader->from.queue);
    job->account = hold_text(reader, JOB_ACCOUNT);
    job->comment = hold_text(reader, JOB_COMMENT);
}

static void hold_resources(Reader *reader)
{
    Rows *rows = reader->rows;
    LoggedJob *job = &reader->job;
    job->cpus = cpus_of(reader);
    job->cpus_request = rows_has(rows, JOB_REQ_CPUS)
                            ? rows_value(rows, JOB_REQ_CPUS, sacct_scaled)
                            : rows_value(rows, JOB_REQ_TRES, sacct_tres_cpus);
    job->nodes = nodes_of(rows);
    job->gpus = rows_has(rows, JOB_GPUS)
                    ? rows_value(rows, JOB_GPUS, cell_number)
                    : rows_value(rows, FIRST(rows, JOB_ALLOC_TRES, JOB_REQ_TRES), sacct_tres_gpus);
    job->memory_request = memory_asked(rows, job);
    job->input_bytes = rows_value(rows, JOB_INPUT_BYTES, cell_size);
    StepUsage usage = usage_of(reader);
    job->cpu_time = sacct_step_cpu_time(&usage) > 0 ? sacct_step_cpu_time(&usage) : usage.cpu_time;
    job->memory = sacct_step_memory(&usage);
    job->may_count_cache = !has_own_memory(reader);
    job->gpu_use = fmax(duration_of(reader, JOB_GPU_TIME) / job->run, usage.busy_gpus) / job->gpus;
}

static void hold(Reader *reader)
{
    Rows *rows = reader->rows;
    LoggedJob *job = &reader->job;
    *job = logged_blank();
    g_string_chunk_clear(reader->text);
    hold_times(reader);
    hold_id(reader);
    hold_names(reader);
    hold_resources(reader);
    job->is_out_of_memory = sacct_is_out_of_memory(rows_text(rows, JOB_STATE));
    job->is_timed_out = sacct_is_timed_out(rows_text(rows, JOB_STATE));
    job->failed = has_failed(reader);
    job->is_local = !g_ascii_strcasecmp(rows_text(rows, JOB_CLASS), "local");
    reader->has_ended = has_ended(reader);
    g_array_set_size(reader->steps, 0);
    reader->line = rows_is_sound(rows) ? rows_line(rows) : 0;
    if (is_cut(reader, job->user) || is_cut(reader, job->name) || is_cut(reader, job->queue))
        rows_doubt(rows, "a user, name or partition was cut to fit its column; use sacct -P");
}

static void release(Reader *reader)
{
    JobSink *sink = reader->sink;
    LoggedJob *job = &reader->job;
    if (!reader->line)
        return;
    sacct_fold_steps(job, reader->steps);
    /* Without the steps, sacct says 0. */
    if (reader->from.cpu_time == JOB_TOTAL_CPU && !(job->cpu_time > 0))
        job->cpu_time = NAN;
    g_autofree char *rule = sacct_snakemake_rule(job->comment);
    job->name = rule ? rule : job->name;
    job->workflow = rule ? WORKFLOW_SNAKEMAKE : WORKFLOW_NONE;
    if (*job->id && (reader->has_ended || sink->reading->keeps_unended))
        job_sink_offer(sink, job, reader->line);
    else
        reading_skip(sink->reading, *job->id ? SKIP_NOT_ENDED : "no job id", sink->file,
                     reader->line);
}

static bool follows_its_job(const Reader *reader, const char *id)
{
    size_t length = strcspn(id, ".");
    if (!reader->line)
        return false;
    if (is_cut(reader, id) && !id[length])
        return !strncmp(reader->written_id, id, length - 1);
    return !strncmp(reader->written_id, id, length) && !reader->written_id[length];
}

static bool is_blank(const Rows *rows, int field)
{
    return rows_has(rows, field) && !*rows_text(rows, field);
}

#define STEP_NAMES " batch extern interactive "

static bool is_step(const Reader *reader, const char *id)
{
    const Rows *rows = reader->rows;
    const char *dot = strchr(id, '.');
    bool may_be_slurms = reader->from.id != JOB_JOB || rows_header(rows)->is_mapped[JOB_JOB];
    if (!reader->is_sacct)
        return dot && (command_word_in(dot + 1, STEP_NAMES) ||
                       (may_be_slurms && g_ascii_isdigit(dot[1]) && follows_its_job(reader, id)));
    /* A step has no user, so 7.0 with one is a job that a data frame has written as a float. */
    if (dot)
        return !*rows_text(rows, JOB_USER) || follows_its_job(reader, id) ||
               command_word_in(dot + 1, STEP_NAMES);
    if (strchr(rows_text(rows, JOB_ID_RAW), '.'))
        return true;
    /* Its dot may have been cut off, but a step has no user or partition. */
    return is_cut(reader, id) && (is_blank(rows, JOB_USER) || is_blank(rows, JOB_PARTITION) ||
                                  command_word_in(rows_text(rows, JOB_SLURM_NAME), STEP_NAMES));
}

static void fold_step(Reader *reader, const char *id)
{
    if (!follows_its_job(reader, id)) {
        rows_skip(reader->rows, "a step that does not follow its job");
        return;
    }
    StepUsage usage = usage_of(reader);
    usage.start = time_of(reader, JOB_START);
    usage.run = run_of(reader, usage.start);
    g_array_append_val(reader->steps, usage);
    /* The job's own state may be FAILED, or even COMPLETED, after a step was killed. */
    reader->job.is_out_of_memory |= sacct_is_out_of_memory(rows_text(reader->rows, JOB_STATE));
}

static bool check_columns(const Reader *reader, GError **error)
{
    const Rows *rows = reader->rows;
    const struct {
        bool is_there;
        const char *own, *slurms;
    } needs[] = {
        {rows_has(rows, reader->from.id), "job", "JobID"},
        {rows_has(rows, JOB_SUBMIT), "submit", "Submit"},
        {rows_has(rows, reader->from.run) || (rows_has(rows, JOB_START) && rows_has(rows, JOB_END)),
         "run", "Elapsed"},
    };
    g_autoptr(GString) names = g_string_new(""), pairs = g_string_new("");
    for (size_t i = 0; i < G_N_ELEMENTS(needs); i++) {
        if (needs[i].is_there)
            continue;
        g_string_append_printf(names, "%s%s", names->len ? " and " : "",
                               reader->is_sacct ? needs[i].slurms : needs[i].own);
        g_string_append_printf(pairs, "%s%s=HEADING", pairs->len ? "," : "", needs[i].own);
    }
    return !names->len ||
           error_set(error, ERROR_USAGE, "%s:%zu: lacks %s; map other headings with --columns %s%s",
                     reader->sink->file, rows_header(rows)->line, names->str, pairs->str,
                     reader->is_sacct ? ", or get what brim needs with: " SACCT_COMMAND : "");
}

/* Slurm's database counts limits in minutes, and exports keep that. */
static bool check_limits(const Reader *reader, GError **error)
{
    if (2 * reader->overruns <= reader->bare_limits)
        return true;
    const Header *header = rows_header(reader->rows);
    const char *name = header->names[header->columns[JOB_TIME_LIMIT]];
    return error_set(error, ERROR_USAGE,
                     "%s:%zu: most jobs ran far longer than %.60s, taken as seconds; give its "
                     "unit, as in --columns 'limit (min)=%.60s'",
                     reader->sink->file, header->line, name, name);
}

bool job_table_read(Rows *rows, JobSink *sink, GError **error)
{
    g_autoptr(GStringChunk) text = g_string_chunk_new(1024);
    bool is_sacct = rows_header(rows)->dialect == &sacct_dialect;
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(StepUsage));
    Reader reader = {rows, sink, is_sacct, choose(rows, is_sacct), .text = text, .steps = steps};
    if (!check_columns(&reader, error))
        return false;
    while (rows_next(rows, error)) {
        const char *id = rows_text(rows, reader.from.id);
        if (is_sacct && !g_ascii_isdigit(*id)) {
            rows_refuse(rows,
                        "'%.60s' is not a job id of Slurm's; if it is another's, give "
                        "--columns job=%.60s",
                        id, rows_header(rows)->names[rows_header(rows)->columns[reader.from.id]]);
        } else if (is_step(&reader, id)) {
            fold_step(&reader, id);
        } else {
            release(&reader);
            hold(&reader);
        }
    }
    if (*error)
        return false;
    release(&reader);
    return check_limits(&reader, error);
}
