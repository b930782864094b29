#include "io/formats/pbs.h"

#include <math.h>

#include "io/formats/key_values.h"
#include "io/formats/text.h"

#define WORD_BYTES 8
/* The exit statuses of a job that was killed for its memory. To PBS Pro, Torque's means a job that
 * could not start. */
#define PRO_OVER_MEMORY (-27)
#define TORQUE_OVER_MEMORY (-10)

enum {
    USER,
    NAME,
    QUEUE,
    ACCOUNT,
    PROJECT,
    GROUP,
    CREATED,
    QUEUED,
    START,
    END,
    EXIT,
    HOSTS,
    SLOTS,
    ASKED_CPUS,
    ASKED_PROCESSES,
    ASKED_NODES,
    ASKED_MEMORY,
    ASKED_MEMORY_EACH,
    ASKED_GPUS,
    NODES,
    LIMIT,
    USED_CPUS,
    USED_CPU_TIME,
    USED_MEMORY,
    USED_TIME,
    KEYS
};

G_STATIC_ASSERT(KEYS <= KEY_VALUES_MOST_KEYS);

static const char *const keys[KEYS + 1] = {
    [USER] = "user",
    [NAME] = "jobname",
    [QUEUE] = "queue",
    [ACCOUNT] = "account",
    [PROJECT] = "project",
    [GROUP] = "group",
    [CREATED] = "ctime",
    [QUEUED] = "qtime",
    [START] = "start",
    [END] = "end",
    [EXIT] = "Exit_status",
    [HOSTS] = "exec_host",
    [SLOTS] = "total_execution_slots",
    [ASKED_CPUS] = "Resource_List.ncpus",
    [ASKED_PROCESSES] = "Resource_List.procs",
    [ASKED_NODES] = "Resource_List.nodes",
    [ASKED_MEMORY] = "Resource_List.mem",
    [ASKED_MEMORY_EACH] = "Resource_List.pmem",
    [ASKED_GPUS] = "Resource_List.ngpus",
    [NODES] = "Resource_List.nodect",
    [LIMIT] = "Resource_List.walltime",
    [USED_CPUS] = "resources_used.ncpus",
    [USED_CPU_TIME] = "resources_used.cput",
    [USED_MEMORY] = "resources_used.mem",
    [USED_TIME] = "resources_used.walltime",
};

/* The type of the first record that starts in text, or NULL. grep or syslog may have put something
 * before its date. */
static const char *find_type(const char *text)
{
    const size_t stamp = strlen("2025 08:05:00");
    for (const char *at = text; (at = strchr(at, ';')); at++)
        if ((size_t)(at - text) > stamp && at[-3] == ':' && at[-6] == ':' && at[-9] == ' ' &&
            at[-14] == '/' && g_ascii_isalpha(at[1]) && at[2] == ';')
            return at + 1;
    return NULL;
}

/* A table with semicolons could look alike, but has no pair after the id. */
bool pbs_recognise(const char *start)
{
    for (const char *type = start; (type = find_type(type));) {
        const char *pairs = type + 2 + strcspn(type + 2, ";\r\n");
        if (*pairs == ';' && pairs[1 + strcspn(pairs + 1, "=; \r\n")] == '=')
            return true;
    }
    return false;
}

/* [[HOURS:]MINUTES:]SECONDS */
static bool parse_clock(const char *text, Spelling *spelling, double *seconds, GError **error)
{
    const char *colon = strchr(text, ':');
    if (colon && strspn(strrchr(text, ':') + 1, G_CSET_DIGITS) < 2)
        return error_set(error, ERROR_USAGE, "'%.60s' is not a whole time; is it cut?", text);
    g_autofree char *full = colon && !strchr(colon + 1, ':') ? g_strconcat("0:", text, NULL) : NULL;
    return cell_duration(full ? full : text, spelling, seconds, error);
}

/* A number, perhaps one of kmgtp, and perhaps b for bytes or w for words. */
static bool parse_size(const char *text, Spelling *spelling G_GNUC_UNUSED, double *bytes,
                       GError **error)
{
    static const char scales[] = "kmgtp";
    char *unit;
    *bytes = g_ascii_strtod(text, &unit);
    const char *scale = *unit ? strchr(scales, g_ascii_tolower(*unit)) : NULL;
    if (scale)
        *bytes = ldexp(*bytes, 10 * (int)(scale - scales + 1));
    unit += scale != NULL;
    *bytes *= g_ascii_tolower(*unit) == 'w' ? WORD_BYTES : 1;
    unit += *unit && strchr("bBwW", *unit);
    return (g_ascii_isdigit(*text) && !*unit && *bytes < 0x1p63) ||
           error_set(error, ERROR_USAGE, "'%.60s' is not a size, such as 512mb", text);
}

static double whole_number(const char *text, const char **end)
{
    double number = 0;
    for (; g_ascii_isdigit(*text); text++)
        number = 10 * number + (*text - '0');
    if (end)
        *end = text;
    return number;
}

/* PBS Pro writes a/0*8+b/0*8. Torque writes a/0+a/1, or a/0-3,6. */
static double cpus_on_hosts(const char *hosts)
{
    double cpus = 0;
    for (const char *at = hosts; (at = strpbrk(at, "/,"));) {
        double first = whole_number(at + 1, &at);
        cpus += *at == '*'   ? whole_number(at + 1, &at)
                : *at == '-' ? whole_number(at + 1, &at) - first + 1
                             : 1;
    }
    return cpus;
}

/* Sums a property over a request such as 2:ppn=8:gpus=1+bignode:ppn=4. */
static double sum_of_nodes(const char *request, const char *property, double usual)
{
    g_auto(GStrv) parts = g_strsplit(request, "+", -1);
    double sum = 0;
    for (char **part = parts; *part; part++) {
        const char *rest, *each = strstr(*part, property);
        double nodes = whole_number(*part, &rest);
        sum += (nodes > 0 && strchr(":#", *rest) ? nodes : 1) *
               (each ? whole_number(each + strlen(property), NULL) : usual);
    }
    return sum;
}

/* Torque may give ncpus as 1 beside a larger allocation, or one slot beside a larger ncpus. */
static double cpus_of(KeyValues *pairs)
{
    double cpus =
        fmax(key_values_value(pairs, SLOTS, cell_number),
             pairs->values[HOSTS] ? cpus_on_hosts(pairs->values[HOSTS])
                                  : sum_of_nodes(key_values_text(pairs, ASKED_NODES), ":ppn=", 1));
    cpus = fmax(cpus, key_values_value(pairs, ASKED_CPUS, cell_number));
    cpus = fmax(cpus, key_values_value(pairs, ASKED_PROCESSES, cell_number));
    cpus = cpus > 0 ? cpus : key_values_value(pairs, USED_CPUS, cell_number);
    return cpus > 0 ? cpus : NAN;
}

/* PBS Pro gives every job a project, with this name where the site uses none. */
static const char *account_of(const KeyValues *pairs)
{
    const char *project = key_values_text(pairs, PROJECT);
    bool has_project = *project && !g_str_equal(project, "_pbs_project_default");
    return key_values_text(pairs, pairs->values[ACCOUNT] ? ACCOUNT : has_project ? PROJECT : GROUP);
}

static LoggedJob job_of(KeyValues *pairs, const char *id, bool is_rerun)
{
    LoggedJob job = logged_blank();
    job.id = id;
    job.user = key_values_text(pairs, USER);
    job.name = key_values_text(pairs, NAME);
    job.queue = key_values_text(pairs, QUEUE);
    job.submit = key_values_value(pairs, pairs->values[CREATED] ? CREATED : QUEUED, cell_number);
    job.start = key_values_value(pairs, START, cell_number);
    /* The wall time leaves out staging and suspensions, but may include earlier attempts. */
    double span = key_values_value(pairs, END, cell_number) - job.start;
    double used = key_values_value(pairs, USED_TIME, parse_clock);
    job.run = job.start == 0 ? NAN : span > 0 && !(used <= span + 60) ? span : fmax(used, 0);
    job.limit = key_values_value(pairs, LIMIT, parse_clock);
    job.cpus = cpus_of(pairs);
    job.cpu_time = key_values_value(pairs, USED_CPU_TIME, parse_clock);
    job.memory = key_values_value(pairs, USED_MEMORY, parse_size);
    job.memory_request =
        pairs->values[ASKED_MEMORY]
            ? key_values_value(pairs, ASKED_MEMORY, parse_size)
            : key_values_value(pairs, ASKED_MEMORY_EACH, parse_size) * logged_cpus(&job);
    job.may_count_cache = true;
    job.account = account_of(pairs);
    job.cpus_request = key_values_value(pairs, ASKED_CPUS, cell_number);
    job.nodes = key_values_value(pairs, NODES, cell_number);
    job.gpus = fmax(key_values_value(pairs, ASKED_GPUS, cell_number),
                    sum_of_nodes(key_values_text(pairs, ASKED_NODES), ":gpus=", 0));
    double exit = key_values_value(pairs, EXIT, cell_number);
    job.failed = fabs(exit) > 0 || is_rerun;
    job.is_out_of_memory =
        exit == PRO_OVER_MEMORY || (exit == TORQUE_OVER_MEMORY && job.memory > 0);
    return job;
}

/* E ends a job, and R an attempt that is to be run again. Torque's R says nothing more. */
static bool read_record(char *type, size_t line, JobSink *sink, GError **error)
{
    char *id = type + 2, *text = strchr(id, ';');
    if (!text || find_type(text))
        return error_set(error, ERROR_USAGE, "is a record that is cut short");
    *text++ = '\0';
    KeyValues pairs = {.keys = keys};
    if (*type == 'E' || *type == 'R')
        key_values_split(&pairs, text);
    bool has_end = pairs.values[END] || pairs.values[USED_TIME];
    if (!has_end && *type == 'E')
        return error_set(error, ERROR_USAGE, "is an E record with no end; is it cut?");
    if (!has_end || strstr(id, "[]")) {
        reading_skip(sink->reading,
                     has_end ? "a whole array, whose tasks have their own records"
                             : "a record of something else than a job's end",
                     sink->file, line);
        return true;
    }
    LoggedJob job = job_of(&pairs, id, *type == 'R');
    if (pairs.flaw) {
        g_propagate_error(error, pairs.flaw);
        return false;
    }
    job_sink_offer(sink, &job, line);
    return true;
}

bool pbs_read(Source *source, JobSink *sink, GError **error)
{
    bool has_begun = false;
    for (char *line; (line = source_line(source, error));) {
        const char *type = find_type(text_trim(line));
        if (*line == '#' || !*line || (!type && !has_begun && !strchr(line, '=')))
            continue;
        has_begun = true;
        size_t number = source_line_number(source);
        bool is_sound = type ? read_record(line + (type - line), number, sink, error)
                             : error_set(error, ERROR_USAGE,
                                         "does not start with DATE TIME;TYPE;ID; as a "
                                         "record of PBS does");
        if (!is_sound && !reading_forgive(sink->reading, sink->file, number, error))
            return false;
    }
    return !*error;
}
