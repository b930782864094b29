/* Releases differ in shape. From 23.02 a number may come as {"set", "infinite", "number"}, and
 * the state as a list. */

#include <math.h>

#include "io/formats/json_stream.h"
#include "io/formats/sacct.h"

#define JOB_PATH ".jobs[]"
/* Slurm's NO_VAL and INFINITE. */
#define NO_VALUE 4294967294.0
#define MEBIBYTE 0x1p20

enum {
    ID,
    ARRAY_ID,
    ARRAY_TASK,
    HET_ID,
    HET_OFFSET,
    SUBMIT,
    START,
    ELAPSED,
    LIMIT_MINUTES,
    ASKED_CPUS,
    ASKED_MIB,
    NODES,
    STEP_SECONDS,
    STEP_MICROSECONDS,
    STEP_START,
    STEP_ELAPSED,
    STEP_TASKS,
    NUMBERS
};

static const char *const number_paths[NUMBERS] = {
    [ID] = ".job_id",
    [ARRAY_ID] = ".array.job_id",
    [ARRAY_TASK] = ".array.task_id",
    [HET_ID] = ".het.job_id",
    [HET_OFFSET] = ".het.job_offset",
    [SUBMIT] = ".time.submission",
    [START] = ".time.start",
    [ELAPSED] = ".time.elapsed",
    [LIMIT_MINUTES] = ".time.limit",
    [ASKED_CPUS] = ".required.CPUs",
    [ASKED_MIB] = ".required.memory",
    [NODES] = ".allocation_nodes",
    [STEP_START] = ".steps[].time.start",
    [STEP_ELAPSED] = ".steps[].time.elapsed",
    [STEP_SECONDS] = ".steps[].time.total.seconds",
    [STEP_MICROSECONDS] = ".steps[].time.total.microseconds",
    [STEP_TASKS] = ".steps[].tasks.count",
};

enum {
    USER,
    NAME,
    PARTITION,
    ACCOUNT,
    COMMENT,
    STATE,
    RESOURCE_TYPE,
    RESOURCE_NAME,
    TEXTS
};

static const char *const text_paths[] = {
    [USER] = ".user",       [NAME] = ".name",           [PARTITION] = ".partition",
    [ACCOUNT] = ".account", [COMMENT] = ".comment.job", [STATE] = ".state.current",
};

typedef struct {
    JobSink *sink;
    bool has_jobs;
    double numbers[NUMBERS];
    bool unset[NUMBERS];
    char *texts[TEXTS];
    double resource_count;
    double typed_gpus; /* a site may track only types of GPU */
    StepUsage step;
    GArray *steps; /* StepUsage */
    LoggedJob job;
} Reader;

static void reset(Reader *reader)
{
    for (size_t i = 0; i < NUMBERS; i++) {
        reader->numbers[i] = NAN;
        reader->unset[i] = false;
    }
    for (size_t i = 0; i < TEXTS; i++)
        g_clear_pointer(&reader->texts[i], g_free);
    reader->job = logged_blank();
    reader->typed_gpus = NAN;
    reader->step = (StepUsage){.busy_gpus = NAN};
    g_array_set_size(reader->steps, 0);
}

static const char *after(const char *path, const char *prefix)
{
    return g_str_has_prefix(path, prefix) ? path + strlen(prefix) : NULL;
}

static double number_of(const char *text)
{
    char *end;
    double value = g_ascii_strtod(text, &end);
    return *text && !*end && fabs(value) < 1e18 ? value : NAN;
}

static void take_value(void *data, const char *path, const char *text)
{
    Reader *reader = data;
    if (!(path = after(path, JOB_PATH)))
        return;
    if (g_str_has_suffix(path, "[].count"))
        reader->resource_count = number_of(text);
    bool is_type = g_str_has_suffix(path, "[].type");
    if (is_type || (g_str_has_suffix(path, "[].name") && strstr(path, ".tres."))) {
        char **slot = &reader->texts[is_type ? RESOURCE_TYPE : RESOURCE_NAME];
        g_free(*slot);
        *slot = g_strdup(text);
    }
    if (after(path, ".steps[].state"))
        reader->job.is_out_of_memory |= sacct_is_out_of_memory(text);
    for (size_t i = 0; i < G_N_ELEMENTS(text_paths); i++) {
        const char *rest = after(path, text_paths[i]);
        if (rest && (!*rest || g_str_equal(rest, "[]")) && !reader->texts[i])
            reader->texts[i] = g_strstrip(g_strdup(text));
    }
    for (size_t i = 0; i < NUMBERS; i++) {
        const char *rest = after(path, number_paths[i]);
        if (rest && (!*rest || g_str_equal(rest, ".number")))
            reader->numbers[i] = number_of(text);
        else if (rest)
            reader->unset[i] |= g_str_equal(rest, *text == '1' ? ".infinite" : ".set");
    }
}

static double number(const Reader *reader, size_t which)
{
    return reader->unset[which] || reader->numbers[which] >= NO_VALUE ? NAN
                                                                      : reader->numbers[which];
}

static const char *text(const Reader *reader, size_t which)
{
    return reader->texts[which] ? reader->texts[which] : "";
}

static void close_job(Reader *reader, size_t line)
{
    JobSink *sink = reader->sink;
    LoggedJob *job = &reader->job;
    g_autofree char *id =
        sacct_job_id(number(reader, ID), number(reader, ARRAY_ID), number(reader, ARRAY_TASK),
                     number(reader, HET_ID), number(reader, HET_OFFSET));
    job->id = id;
    job->user = text(reader, USER);
    g_autofree char *rule = sacct_snakemake_rule(text(reader, COMMENT));
    job->name = rule ? rule : text(reader, NAME);
    job->workflow = rule ? WORKFLOW_SNAKEMAKE : WORKFLOW_NONE;
    job->account = text(reader, ACCOUNT);
    job->comment = text(reader, COMMENT);
    job->queue = text(reader, PARTITION);
    job->submit = number(reader, SUBMIT);
    job->start = number(reader, START) > 0 ? number(reader, START) : NAN;
    job->run = number(reader, ELAPSED);
    job->limit = 60 * number(reader, LIMIT_MINUTES);
    job->cpus = job->cpus > 0 ? job->cpus : number(reader, ASKED_CPUS);
    if (isnan(job->memory_request))
        job->memory_request = number(reader, ASKED_MIB) * MEBIBYTE;
    job->cpus_request = number(reader, ASKED_CPUS);
    job->nodes = number(reader, NODES);
    job->gpus = isnan(job->gpus) ? reader->typed_gpus : job->gpus;
    sacct_fold_steps(job, reader->steps);
    job->may_count_cache = true;
    job->is_out_of_memory |= sacct_is_out_of_memory(text(reader, STATE));
    job->is_timed_out = sacct_is_timed_out(text(reader, STATE));
    job->failed = !sacct_is_completed(text(reader, STATE));
    if (isnan(number(reader, ID)))
        reading_skip(sink->reading, "no job id", sink->file, line);
    else if (!sacct_has_ended(text(reader, STATE)))
        reading_skip(sink->reading, SKIP_NOT_ENDED, sink->file, line);
    else
        job_sink_offer(sink, job, line);
    reset(reader);
}

static void close_step(Reader *reader)
{
    StepUsage *step = &reader->step;
    step->tasks = number(reader, STEP_TASKS);
    step->cpu_time = number(reader, STEP_SECONDS) + number(reader, STEP_MICROSECONDS) / 1e6;
    step->start = number(reader, STEP_START);
    step->run = number(reader, STEP_ELAPSED);
    g_array_append_val(reader->steps, *step);
    for (size_t i = STEP_SECONDS; i <= STEP_TASKS; i++) {
        reader->numbers[i] = NAN;
        reader->unset[i] = false;
    }
    *step = (StepUsage){.busy_gpus = NAN};
}

static void close_allocation(Reader *reader)
{
    LoggedJob *job = &reader->job;
    const char *type = text(reader, RESOURCE_TYPE);
    const char *gres = g_str_equal(type, "gres") ? text(reader, RESOURCE_NAME) : "";
    double count = reader->resource_count;
    reader->typed_gpus = fmax(reader->typed_gpus, 0) + (after(gres, "gpu:") ? count : 0);
    if (g_str_equal(type, "cpu"))
        job->cpus = count;
    else if (g_str_equal(type, "mem") && !(job->memory_request > 0))
        job->memory_request = count * MEBIBYTE;
    else if (g_str_equal(gres, "gpu"))
        job->gpus = count;
}

static void take_close(void *data, const char *path, size_t line)
{
    Reader *reader = data;
    LoggedJob *job = &reader->job;
    reader->has_jobs |= g_str_equal(path, ".jobs");
    if (!(path = after(path, JOB_PATH)))
        return;
    bool is_memory = g_str_equal(text(reader, RESOURCE_TYPE), "mem");
    bool is_cpu = g_str_equal(text(reader, RESOURCE_TYPE), "cpu");
    bool is_gpu_use = g_str_equal(text(reader, RESOURCE_TYPE), "gres") &&
                      g_str_equal(text(reader, RESOURCE_NAME), "gpuutil");
    if (!*path)
        close_job(reader, line);
    else if (g_str_equal(path, ".steps[]"))
        close_step(reader);
    else if (is_memory && g_str_equal(path, ".steps[].tres.requested.max[]"))
        reader->step.task_memory = reader->resource_count;
    else if (is_memory && g_str_equal(path, ".steps[].tres.requested.total[]"))
        reader->step.memory = reader->resource_count;
    else if (is_cpu && g_str_equal(path, ".steps[].tres.requested.total[]"))
        reader->step.sampled_cpu_time = reader->resource_count / 1000;
    else if (is_gpu_use && g_str_equal(path, ".steps[].tres.requested.total[]"))
        reader->step.busy_gpus = reader->resource_count / 100;
    else if (is_memory && reader->resource_count > 0 && g_str_equal(path, ".tres.requested[]"))
        job->memory_request = reader->resource_count * MEBIBYTE;
    else if (g_str_equal(path, ".tres.allocated[]"))
        close_allocation(reader);
}

bool sacct_json_read(Source *source, JobSink *sink, GError **error)
{
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(StepUsage));
    Reader reader = {.sink = sink, .steps = steps};
    reset(&reader);
    bool read = json_stream_read(source, &(JsonListener){take_value, take_close, &reader}, error);
    reset(&reader);
    return read && (reader.has_jobs ||
                    error_set(error, ERROR_USAGE, "%s:1: is JSON with no list of \"jobs\"; use: %s",
                              sink->file, SACCT_COMMAND));
}
