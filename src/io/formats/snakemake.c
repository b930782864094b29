#include "io/formats/snakemake.h"

#include <glib/gstdio.h>
#include <math.h>

#include "base/command.h"
#include "io/formats/json_stream.h"

/* Snakemake measures in mebibytes, and hands mem_mb to Slurm as that many. */
#define MEBIBYTE 0x1p20

enum {
    SECONDS,
    MAX_RSS,
    MEAN_LOAD,
    CPU_TIME,
    THREADS,
    COLUMN_NUMBERS,
    RULE = COLUMN_NUMBERS,
    RESOURCES,
    INPUT_SIZES,
    CLOCK,
    FIELDS
};

static const Heading headings[FIELDS + 1] = {
    [SECONDS] = {"s", SHAPE_NUMBER},           [MAX_RSS] = {"max_rss", SHAPE_NUMBER},
    [MEAN_LOAD] = {"mean_load", SHAPE_NUMBER}, [CPU_TIME] = {"cpu_time", SHAPE_NUMBER},
    [THREADS] = {"threads", SHAPE_NUMBER},     [RULE] = {"rule_name", SHAPE_WORD},
    [RESOURCES] = {"resources", SHAPE_FREE},   [INPUT_SIZES] = {"input_size_mb", SHAPE_FREE},
    [CLOCK] = {"h:m:s", SHAPE_NUMBER},
};

const Dialect snakemake_dialect = {.headings = headings, .needs_first_field = true};

enum {
    MEMORY,
    MEMORY_EACH,
    MINUTES,
    REQUESTS
};

static const char *const request_names[REQUESTS] = {"mem_mb", "mem_mb_per_cpu", "runtime"};

typedef struct {
    JobSink *sink;
    double written; /* the file's time, or NAN */
    size_t count;   /* of the records so far */
    bool is_array;
    char *rule;
    double numbers[COLUMN_NUMBERS];
    double requests[REQUESTS];
    double input; /* mebibytes */
} Reader;

static void reset(Reader *reader)
{
    g_clear_pointer(&reader->rule, g_free);
    for (size_t i = 0; i < COLUMN_NUMBERS; i++)
        reader->numbers[i] = NAN;
    for (size_t i = 0; i < REQUESTS; i++)
        reader->requests[i] = NAN;
    reader->input = NAN;
}

static Reader reader_for(JobSink *sink)
{
    GStatBuf status;
    sink->is_dated = !g_stat(sink->file, &status) && S_ISREG(status.st_mode);
    Reader reader = {sink, sink->is_dated ? (double)status.st_mtime : NAN, .count = 0};
    reset(&reader);
    return reader;
}

/* By the usual layouts: benchmarks/RULE/SAMPLE.tsv, RULE.tsv and SAMPLE.RULE.benchmark.txt. */
static char *rule_of_path(const char *path)
{
    g_auto(GStrv) folders = g_strsplit(path, "/", -1);
    for (size_t i = g_strv_length(folders); i-- > 2;)
        if (command_word_in(folders[i - 2], " benchmark benchmarks ") && *folders[i - 1])
            return g_strdup(folders[i - 1]);
    g_auto(GStrv) parts = g_strsplit(command_base_name(path), ".", -1);
    for (size_t i = g_strv_length(parts); i-- > 0;)
        if (!i || !command_word_in(parts[i], " gz tsv csv txt jsonl bench benchmark bmk "))
            return g_strdup(parts[i]);
    return g_strdup("");
}

static void offer(Reader *reader, size_t line)
{
    JobSink *sink = reader->sink;
    const double *numbers = reader->numbers, *requests = reader->requests;
    if (!reader->rule || !*reader->rule) {
        g_free(reader->rule);
        reader->rule = rule_of_path(sink->file);
        reading_doubt(sink->reading,
                      "no rule_name, so the file's path names the rule; snakemake "
                      "--benchmark-extended records it, and the requests",
                      sink->file, line);
    }
    g_autofree char *id = g_strdup_printf("%s:%zu", command_base_name(sink->file), ++reader->count);
    LoggedJob job = logged_blank();
    job.id = id;
    job.name = reader->rule;
    job.workflow = WORKFLOW_SNAKEMAKE;
    job.run = numbers[SECONDS];
    job.submit = job.start = fmax(reader->written - job.run, 0);
    job.limit = 60 * requests[MINUTES];
    job.cpus = job.cpus_request = numbers[THREADS];
    /* The releases that have no cpu_time give the load in percent. */
    job.cpu_time =
        isnan(numbers[CPU_TIME]) ? numbers[MEAN_LOAD] / 100 * job.run : numbers[CPU_TIME];
    job.memory = numbers[MAX_RSS] * MEBIBYTE;
    job.memory_request = MEBIBYTE * (requests[MEMORY_EACH] > 0 ? requests[MEMORY_EACH] * job.cpus
                                                               : requests[MEMORY]);
    job.input_bytes = round(reader->input * MEBIBYTE);
    job_sink_offer(sink, &job, line);
}

/* NAN unless text starts with a number that one of stops, or nothing, follows. */
static double number_before(const char *text, const char *stops)
{
    char *end;
    double value = g_ascii_strtod(text, &end);
    return g_ascii_isdigit(*text) && value < 1e18 && strchr(stops, *end) ? value : NAN;
}

/* A table has dictionaries as Python prints them: {'mem_mb': 1000, 'tmpdir': '/tmp'}. */
static double item_of(const char *dictionary, const char *name)
{
    g_autofree char *key = g_strdup_printf("'%s': ", name);
    const char *at = strstr(dictionary, key);
    return at ? number_before(at + strlen(key), ",}") : NAN;
}

static double sum_of_items(const char *dictionary)
{
    double sum = NAN;
    for (const char *at = dictionary; (at = strstr(at, ": ")); at++) {
        double value = at > dictionary && strchr("'\"", at[-1]) ? number_before(at + 2, ",}") : NAN;
        sum = isnan(value) ? sum : fmax(sum, 0) + value;
    }
    return sum;
}

bool snakemake_read(Rows *rows, JobSink *sink, GError **error)
{
    Reader reader = reader_for(sink);
    for (; rows_next(rows, error); reset(&reader)) {
        for (int i = 0; i < COLUMN_NUMBERS; i++)
            reader.numbers[i] = rows_value(rows, i, cell_number);
        for (size_t i = 0; i < REQUESTS; i++)
            reader.requests[i] = item_of(rows_text(rows, RESOURCES), request_names[i]);
        reader.input = sum_of_items(rows_text(rows, INPUT_SIZES));
        reader.rule = g_strdup(rows_text(rows, RULE));
        if (rows_is_sound(rows))
            offer(&reader, rows_line(rows));
    }
    return !*error;
}

bool snakemake_json_recognise(const char *start)
{
    return strstr(start, "\"h:m:s\":") && !strstr(start, "\"jobs\"");
}

static void take_value(void *data, const char *path, const char *text)
{
    Reader *reader = data;
    double value = number_before(text, "");
    path += strspn(path, "[]");
    path += *path == '.';
    for (size_t i = 0; i < COLUMN_NUMBERS; i++)
        if (g_str_equal(path, headings[i].name))
            reader->numbers[i] = value;
    for (size_t i = 0; i < REQUESTS && g_str_has_prefix(path, "resources."); i++)
        if (g_str_equal(path + strlen("resources."), request_names[i]))
            reader->requests[i] = value;
    if (g_str_has_prefix(path, "input_size_mb.") && !isnan(value))
        reader->input = fmax(reader->input, 0) + value;
    if (g_str_equal(path, headings[RULE].name) && !reader->rule)
        reader->rule = g_strstrip(g_strdup(text));
}

static void take_close(void *data, const char *path, size_t line)
{
    Reader *reader = data;
    /* jq -s makes one array of the records. */
    reader->is_array |= g_str_equal(path, "[]");
    if (!g_str_equal(path, reader->is_array ? "[]" : ""))
        return;
    offer(reader, line);
    reset(reader);
}

bool snakemake_json_read(Source *source, JobSink *sink, GError **error)
{
    Reader reader = reader_for(sink);
    bool read = json_stream_read(source, &(JsonListener){take_value, take_close, &reader}, error);
    reset(&reader);
    return read;
}
