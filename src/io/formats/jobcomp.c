#include "io/formats/jobcomp.h"

#include <math.h>

#include "io/formats/key_values.h"
#include "io/formats/sacct.h"
#include "io/formats/text.h"

#define RECORD_START "JobId="
#define BEFORE_NAME " Name="
#define AFTER_NAME " JobState="
/* A record whose name has not ended after this many bytes is taken to be cut off. */
#define LONGEST_NAME 4096

enum {
    ID,
    USER,
    STATE,
    PARTITION,
    LIMIT_MINUTES,
    START,
    END,
    CPUS,
    NODES,
    ACCOUNT,
    RESERVATION,
    RESOURCES,
    SUBMIT,
    ARRAY_ID,
    ARRAY_TASK,
    HET_ID,
    HET_OFFSET,
    KEYS
};

G_STATIC_ASSERT(KEYS <= KEY_VALUES_MOST_KEYS);

static const char *const keys[KEYS + 1] = {
    [ID] = "JobId",
    [USER] = "UserId",
    [STATE] = "JobState",
    [PARTITION] = "Partition",
    [LIMIT_MINUTES] = "TimeLimit",
    [START] = "StartTime",
    [END] = "EndTime",
    [CPUS] = "ProcCnt",
    [NODES] = "NodeCnt",
    [ACCOUNT] = "Account",
    [RESERVATION] = "ReservationName",
    [RESOURCES] = "Tres",
    [SUBMIT] = "SubmitTime",
    [ARRAY_ID] = "ArrayJobId",
    [ARRAY_TASK] = "ArrayTaskId",
    [HET_ID] = "HetJobId",
    [HET_OFFSET] = "HetJobOffset",
};

/* The first "JobId=7 UserId=" in text, or NULL. */
static const char *find_record(const char *text)
{
    for (const char *at = text; (at = strstr(at, RECORD_START));) {
        const char *start = at;
        at += strlen(RECORD_START);
        if (g_str_has_prefix(at + strspn(at, G_CSET_DIGITS), " UserId="))
            return start;
    }
    return NULL;
}

/* A table could quote a record in a cell. */
bool jobcomp_recognise(const char *start)
{
    for (const char *at = start; (at = find_record(at)); at++)
        if (at == start || strchr("\r\n: ", at[-1]))
            return strstr(at, BEFORE_NAME) != NULL;
    return false;
}

/* Nothing in the name is escaped, so it ends only at the last state that a partition follows. This
 * blanks it out in the record. NULL if the record has none. */
static char *take_name(char *record)
{
    char *start = strstr(record, BEFORE_NAME), *end = NULL;
    for (char *at = start; at && (at = strstr(at + 1, AFTER_NAME));) {
        const char *state = at + strlen(AFTER_NAME);
        if (!end || g_str_has_prefix(state + strspn(state, G_CSET_A_2_Z "_"), " Partition="))
            end = at;
    }
    if (!end)
        return NULL;
    start += strlen(BEFORE_NAME);
    char *name = g_strndup(start, (size_t)(end - start));
    memset(start, ' ', (size_t)(end - start));
    return text_trim(name);
}

/* Of "ana(1001)". Slurm writes nobody where it cannot find the name. */
static char *user_of(const char *text)
{
    const char *bracket = strrchr(text, '(');
    if (bracket && (bracket == text || g_str_has_prefix(text, "nobody(")))
        return g_strndup(bracket + 1, strcspn(bracket + 1, ")"));
    return g_strndup(text, bracket ? (size_t)(bracket - text) : strlen(text));
}

static double number(KeyValues *pairs, int key)
{
    return key_values_value(pairs, key, cell_number);
}

static LoggedJob job_of(KeyValues *pairs)
{
    LoggedJob job = logged_blank();
    job.queue = key_values_text(pairs, PARTITION);
    job.start = key_values_value(pairs, START, cell_time);
    job.submit = key_values_value(pairs, SUBMIT, cell_time);
    job.run = key_values_value(pairs, END, cell_time) - job.start;
    job.limit = 60 * number(pairs, LIMIT_MINUTES);
    job.cpus = number(pairs, CPUS);
    job.memory_request = key_values_value(pairs, RESOURCES, sacct_tres_memory);
    job.account = key_values_text(pairs, ACCOUNT);
    job.nodes = number(pairs, NODES);
    job.gpus = key_values_value(pairs, RESOURCES, sacct_tres_gpus);
    job.is_out_of_memory = sacct_is_out_of_memory(key_values_text(pairs, STATE));
    job.is_timed_out = sacct_is_timed_out(key_values_text(pairs, STATE));
    /* An attempt that was requeued is logged as PENDING. */
    job.failed = !sacct_is_completed(key_values_text(pairs, STATE));
    return job;
}

static bool read_record(char *record, size_t line, JobSink *sink, GError **error)
{
    bool has_another = find_record(record + 1) != NULL;
    g_autofree char *name = take_name(record);
    KeyValues pairs = {.keys = keys, .spelling.dates = sink->reading->dates};
    key_values_split(&pairs, record);
    /* The releases that log reservations also log the submission, after them. */
    if (!name || has_another || !pairs.values[END] || !pairs.values[CPUS] ||
        (pairs.values[RESERVATION] && !pairs.values[SUBMIT]))
        return error_set(error, ERROR_USAGE, "is a record that is cut short");
    LoggedJob job = job_of(&pairs);
    g_autofree char *user = user_of(key_values_text(&pairs, USER));
    g_autofree char *id =
        sacct_job_id(number(&pairs, ID), number(&pairs, ARRAY_ID), number(&pairs, ARRAY_TASK),
                     number(&pairs, HET_ID), number(&pairs, HET_OFFSET));
    if (pairs.flaw) {
        g_propagate_error(error, pairs.flaw);
        return false;
    }
    job.id = id;
    job.user = user;
    job.name = name;
    if (isnan(job.submit) && job.run > 0) {
        job.submit = job.start;
        reading_doubt(sink->reading, "no submit time, so the start stands for it", sink->file,
                      line);
    }
    job_sink_offer(sink, &job, line);
    return true;
}

/* A name may have newlines. */
static bool gather(Source *source, GString *record, GError **error)
{
    for (const char *line; !strstr(record->str, AFTER_NAME) && record->len < LONGEST_NAME &&
                           (line = source_line(source, error));) {
        if (find_record(line)) {
            source_put_back(source);
            break;
        }
        g_string_append(g_string_append_c(record, '\n'), line);
    }
    return !*error;
}

bool jobcomp_read(Source *source, JobSink *sink, GError **error)
{
    g_autoptr(GString) record = g_string_new("");
    bool has_begun = false;
    for (char *line; (line = source_line(source, error));) {
        const char *start = find_record(text_trim(line));
        if (*line == '#' || !*line || (!start && !has_begun && !strchr(line, '=')))
            continue;
        has_begun = true;
        size_t first = source_line_number(source);
        /* grep or syslog may have put something before it, but that has no pairs. */
        bool is_record = start && !memchr(line, '=', (size_t)(start - line));
        if (is_record && !gather(source, g_string_assign(record, start), error))
            return false;
        bool is_sound = is_record ? read_record(record->str, first, sink, error)
                                  : error_set(error, ERROR_USAGE,
                                              "does not start with JobId=, as a record of jobcomp "
                                              "does");
        if (!is_sound && !reading_forgive(sink->reading, sink->file, first, error))
            return false;
    }
    return !*error;
}
