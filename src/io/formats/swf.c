#include "io/formats/swf.h"

#include <math.h>

enum {
    SWF_JOB,
    SWF_SUBMIT,
    SWF_WAIT,
    SWF_RUN,
    SWF_PROCESSORS,
    SWF_CPU_EACH,
    SWF_KIB_EACH,
    SWF_ASKED_PROCESSORS,
    SWF_LIMIT,
    SWF_ASKED_KIB_EACH,
    SWF_STATUS,
    SWF_USER,
    SWF_GROUP,
    SWF_PROGRAM,
    SWF_QUEUE,
    SWF_PARTITION,
    SWF_FIELDS = 18
};

#define BLANKS " \t"

/* Whether it has SWF's fields, and numbers up to the names. */
static bool is_row(const char *line, size_t length, size_t *words)
{
    bool has_numbers = true;
    for (size_t i = *words = 0; i < length; i++) {
        *words += !strchr(BLANKS, line[i]) && (!i || strchr(BLANKS, line[i - 1]));
        has_numbers &= *words > SWF_USER || strchr(G_CSET_DIGITS BLANKS "-+.eE", line[i]);
    }
    return has_numbers && *words >= SWF_FIELDS;
}

/* By a comment, or by a row of numbers that has no heading above it. A line with more semicolons
 * may be a table's, whose first cell is blank. */
bool swf_recognise(const char *start)
{
    for (const char *line = start; *(line += strspn(line, BLANKS "\r\n"));) {
        size_t length = strcspn(line, "\r\n"), words;
        if (*line == ';' && strspn(line, "; \t") < length && !memchr(line + 1, ';', length - 1))
            return true;
        bool has_fields = is_row(line, length, &words);
        if (g_ascii_isdigit(*line) || (*line != ';' && words >= SWF_FIELDS))
            return has_fields;
        line += length;
    }
    return false;
}

static void read_comment(const char *line, JobSink *sink)
{
    line += strspn(line, "; \t");
    const char *colon = strchr(line, ':');
    double value = colon ? g_ascii_strtod(colon + 1, NULL) : NAN;
    if (!(value > 0 && value < 1e11))
        return;
    if (!g_ascii_strncasecmp(line, "MaxProcs", strlen("MaxProcs")))
        sink->processors = value;
    if (!g_ascii_strncasecmp(line, "UnixStartTime", strlen("UnixStartTime"))) {
        sink->epoch = value;
        sink->is_dated = true;
    }
}

/* Sites add fields of their own. More numbers than the first row had are two rows run together. */
static bool check_count(size_t count, bool has_more_text, size_t *usual, GError **error)
{
    if (count < SWF_FIELDS)
        return error_set(error, ERROR_USAGE, "has %zu fields, where SWF has %d", count, SWF_FIELDS);
    *usual = *usual ? *usual : count;
    return count <= *usual || has_more_text ||
           error_set(error, ERROR_USAGE, "has %zu fields, where the first row has %zu", count,
                     *usual);
}

static bool split_row(char *line, const char **words, double *values, size_t *usual, GError **error)
{
    size_t count = 0;
    bool has_more_text = false;
    for (char *rest, *word = strtok_r(line, BLANKS, &rest); word;
         word = strtok_r(NULL, BLANKS, &rest), count++) {
        char *end;
        /* Nearly all are whole, and strtod would take most of the reading time. */
        double value = (double)strtoll(word, &end, 10);
        value = *end ? g_ascii_strtod(word, &end) : value;
        bool is_number = !*end && fabs(value) < 1e18;
        if (count >= SWF_FIELDS) {
            has_more_text |= !is_number;
            continue;
        }
        /* Some converters keep the names of users, programs and queues. */
        if (!is_number && (count < SWF_USER || count > SWF_PARTITION))
            return error_set(error, ERROR_USAGE, "field %zu, '%.60s', is not a number", count + 1,
                             word);
        words[count] = is_number && value < 0 && count != SWF_JOB ? "" : word;
        values[count] = value < 0 ? NAN : value;
    }
    return check_count(count, has_more_text, usual, error);
}

static LoggedJob job_of(const char *const *words, const double *values, double processors)
{
    double held = values[SWF_PROCESSORS], asked = values[SWF_ASKED_PROCESSORS];
    double cpus = asked > 0 && !(held > processors) ? asked : fmax(held, 0);
    LoggedJob job = logged_blank();
    job.id = words[SWF_JOB];
    job.user = words[SWF_USER];
    job.account = words[SWF_GROUP];
    job.name = words[SWF_PROGRAM];
    job.queue = words[isnan(values[SWF_QUEUE]) ? SWF_PARTITION : SWF_QUEUE];
    job.submit = values[SWF_SUBMIT];
    job.start = values[SWF_SUBMIT] + values[SWF_WAIT];
    job.run = values[SWF_RUN];
    job.limit = values[SWF_LIMIT];
    job.cpus = cpus;
    job.cpus_request = asked;
    job.cpu_time = values[SWF_CPU_EACH] * held;
    job.memory = values[SWF_KIB_EACH] * held * 1024;
    job.memory_request = values[SWF_ASKED_KIB_EACH] * cpus * 1024;
    job.failed = values[SWF_STATUS] == 0 || values[SWF_STATUS] >= 4;
    return job;
}

bool swf_read(Source *source, JobSink *sink, GError **error)
{
    bool has_begun = false;
    size_t usual_count = 0;
    sink->is_dated = false;
    for (char *line; (line = source_line(source, error));) {
        line += strspn(line, BLANKS);
        if (*line == ';')
            read_comment(line, sink);
        has_begun |= *line == ';' || g_ascii_isdigit(*line);
        if (!*line || *line == ';' || *line == '#' || !has_begun)
            continue;
        const char *words[SWF_FIELDS] = {0};
        double values[SWF_FIELDS] = {0};
        if (split_row(line, words, values, &usual_count, error)) {
            LoggedJob job = job_of(words, values, sink->processors);
            job_sink_offer(sink, &job, source_line_number(source));
        } else if (!reading_forgive(sink->reading, sink->file, source_line_number(source), error)) {
            return false;
        }
    }
    return !*error;
}
