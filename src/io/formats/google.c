#include "io/formats/google.h"

#include <math.h>

#include "io/formats/curve.h"

/* The trace's measurement period, in seconds. */
#define WINDOW 300.0
#define MICROSECONDS 1e6
/* 2^63 - 1 stands for after the trace. */
#define NEVER 9e18

enum {
    START,
    END,
    JOB,
    INDEX,
    MACHINE,
    CPU,
    EVENT_TIME,
    CPU_REQUEST,
    MEMORY_REQUEST,
    MEMORY,
    PAGE_CACHE,
    DISK_TIME,
    PEAK_CPU,
    CPI,
    MAI,
    FIELDS,
    MEASURES = FIELDS - MEMORY
};

static const Heading headings[FIELDS + 1] = {
    [START] = {"start time", SHAPE_NUMBER},
    [END] = {"end time", SHAPE_NUMBER},
    [JOB] = {"job ID", SHAPE_NUMBER},
    [INDEX] = {"task index", SHAPE_NUMBER},
    [MACHINE] = {"machine ID", SHAPE_NUMBER},
    [CPU] = {"CPU rate", SHAPE_NUMBER},
    [EVENT_TIME] = {"time", SHAPE_NUMBER},
    [CPU_REQUEST] = {"CPU request", SHAPE_NUMBER},
    [MEMORY_REQUEST] = {"memory request", SHAPE_NUMBER},
    [MEMORY] = {"canonical memory usage", SHAPE_NUMBER},
    [PAGE_CACHE] = {"total page cache", SHAPE_NUMBER},
    [DISK_TIME] = {"disk I/O time", SHAPE_NUMBER},
    [PEAK_CPU] = {"maximum CPU rate", SHAPE_NUMBER},
    [CPI] = {"cycles per instruction", SHAPE_NUMBER},
    [MAI] = {"memory accesses per instruction", SHAPE_NUMBER},
};

const Dialect google_dialect = {.headings = headings};

typedef struct {
    GArray *cpu; /* curves */
    GArray *memory;
} Requests;

typedef struct {
    const char *job;
    const char *index;
    const char *machine;
    double start;
    double cpu;
    float seconds;
    float measures[MEASURES];
} Window;

struct Google {
    GStringChunk *text;
    GHashTable *requests; /* by "JOB/INDEX" */
    GArray *windows;
    const char *usage_file;
    const char *events_file;
};

static void requests_destroy(void *data)
{
    Requests *requests = data;
    g_array_unref(requests->cpu);
    g_array_unref(requests->memory);
    g_free(requests);
}

Google *google_new(void)
{
    Google *google = g_new(Google, 1);
    *google = (Google){.text = g_string_chunk_new(4096),
                       .requests =
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, requests_destroy),
                       .windows = g_array_new(false, false, sizeof(Window))};
    return google;
}

void google_destroy(Google *google)
{
    if (!google)
        return;
    g_string_chunk_free(google->text);
    g_hash_table_unref(google->requests);
    g_array_unref(google->windows);
    g_free(google);
}

#define USAGE_COLUMNS                                                                              \
    "start time,end time,job ID,task index,machine ID,CPU rate,canonical memory usage,-,-,"        \
    "total page cache,-,disk I/O time,-,maximum CPU rate,-,cycles per instruction,"                \
    "memory accesses per instruction,-,-"

/* It names the CPU, or has as many headings as the narrower table has columns. */
static bool is_header(const char *line)
{
    g_auto(GStrv) cells = g_strsplit_set(line, ",;\t|", -1);
    size_t filled = 0;
    for (char **cell = cells; *cell; cell++)
        filled += (*cell)[strspn(*cell, "\" ")] != '\0';
    return filled >= 13 || (filled > 1 && strcasestr(line, "cpu"));
}

const char *google_columns(const char *start)
{
    g_auto(GStrv) lines = g_strsplit_set(start, "\r\n", 12);
    for (char **line = lines; *line && (line[1] || line == lines); line++) {
        const char *first = *line + strspn(*line, "\" ");
        size_t digits = strspn(first, G_CSET_DIGITS "."), cells = 1;
        char separator = first[digits + strspn(first + digits, "\" ")];
        for (const char *at = *line; *at; at++)
            cells += *at == separator;
        /* A separator may end the line. */
        cells -= (cells == 14 || cells == 21) && (*line)[strlen(*line) - 1] == separator;
        if (!digits || !separator || !strchr(",;\t|", separator)) {
            /* A header speaks for itself. */
            if (is_header(*line))
                return NULL;
            continue;
        }
        return cells == 13   ? "time,-,job ID,task index,machine ID,-,-,-,-,CPU request,"
                               "memory request,-,-"
               : cells == 19 ? USAGE_COLUMNS
               : cells == 20 ? USAGE_COLUMNS ",-"
                             : NULL;
    }
    return NULL;
}

/* Ids are whole numbers, which a data frame may have saved as 5.0 or 6.25e+09. */
static const char *read_id(Google *google, Rows *rows, int field)
{
    const char *text = rows_text(rows, field);
    if (!strpbrk(text, ".,eE"))
        return g_string_chunk_insert_const(google->text, text);
    g_autofree char *pointed = g_strdelimit(g_strdup(text), ",", '.');
    char *end, whole[32];
    double id = g_ascii_strtod(pointed, &end);
    if (*end || id != floor(id) || fabs(id) > 0x1p53)
        return g_string_chunk_insert_const(google->text, text);
    g_snprintf(whole, sizeof whole, "%.0f", id);
    if (strstr(text, "E+") && strcspn(text, "E") <= strlen(whole))
        rows_refuse(rows,
                    "%s: a spreadsheet has rounded '%.60s', so ids can no longer be told apart; "
                    "save the column as text",
                    headings[field].name, text);
    return g_string_chunk_insert_const(google->text, whole);
}

static void read_event(Google *google, Rows *rows)
{
    double time = rows_value(rows, EVENT_TIME, cell_number);
    double cpu = rows_value(rows, CPU_REQUEST, cell_number);
    double memory = rows_value(rows, MEMORY_REQUEST, cell_number);
    g_autofree char *key =
        g_strconcat(read_id(google, rows, JOB), "/", read_id(google, rows, INDEX), NULL);
    if (!rows_is_sound(rows) || time > NEVER)
        return;
    Requests *requests = g_hash_table_lookup(google->requests, key);
    if (!requests) {
        requests = g_new(Requests, 1);
        *requests = (Requests){curve_new(), curve_new()};
        g_hash_table_insert(google->requests, g_steal_pointer(&key), requests);
    }
    curve_add(requests->cpu, time / MICROSECONDS, cpu);
    curve_add(requests->memory, time / MICROSECONDS, memory);
}

static void read_window(Google *google, Rows *rows)
{
    Window window = {.job = read_id(google, rows, JOB),
                     .index = read_id(google, rows, INDEX),
                     .machine = read_id(google, rows, MACHINE),
                     .start = rows_value(rows, START, cell_number) / MICROSECONDS};
    double end = rows_value(rows, END, cell_number) / MICROSECONDS;
    window.seconds = (float)fmax(fmin(end - window.start, WINDOW), 1);
    window.cpu = rows_value(rows, CPU, cell_number);
    for (int i = 0; i < MEASURES; i++)
        window.measures[i] = (float)rows_value(rows, MEMORY + i, cell_number);
    if (rows_is_sound(rows) && (window.start == 0 || window.start > NEVER / MICROSECONDS))
        rows_skip(rows, "from before or after the trace");
    else if (rows_is_sound(rows))
        g_array_append_val(google->windows, window);
}

bool google_read(Google *google, Rows *rows, Intake *intake, GError **error)
{
    bool is_usage = rows_has(rows, CPU);
    const int needed[] = {JOB, INDEX, is_usage ? START : EVENT_TIME, is_usage ? -1 : CPU_REQUEST,
                          -1};
    if (!rows_require(rows, needed, error))
        return false;
    *(is_usage ? &google->usage_file : &google->events_file) =
        g_string_chunk_insert(google->text, intake->file);
    while (!intake->is_full && rows_next(rows, error)) {
        (is_usage ? read_window : read_event)(google, rows);
        intake->is_full |=
            google->windows->len + g_hash_table_size(google->requests) > COLLECTOR_MOST_SAMPLES;
    }
    return !*error;
}

static void settle(void *key G_GNUC_UNUSED, void *requests, void *data G_GNUC_UNUSED)
{
    curve_settle(((Requests *)requests)->cpu);
    curve_settle(((Requests *)requests)->memory);
}

static double value_at(const GArray *curve, double time)
{
    const CurvePoint *point = curve_at(curve, time);
    return point ? point->value : NAN;
}

/* The published files are cut into parts by time, and parts that do not overlap share no task. */
static bool check_match(const Google *google, Intake *intake, GError **error)
{
    for (guint i = 0; i < google->windows->len; i++) {
        const Window *window = &g_array_index(google->windows, Window, i);
        g_autofree char *key = g_strconcat(window->job, "/", window->index, NULL);
        if (g_hash_table_contains(google->requests, key))
            return true;
    }
    if (isnan(intake->request))
        return error_set(error, ERROR_USAGE,
                         "none of the job IDs and task indexes in %s match those in %s, which has "
                         "the requests; give the task_events of the same tasks, or --request",
                         google->usage_file, google->events_file);
    intake_warn(intake,
                "None of the tasks in %s match those in %s, so all have the request of --request.",
                google->usage_file, google->events_file);
    return true;
}

bool google_finish(Google *google, Intake *intake, GError **error)
{
    if (!google->usage_file)
        return !google->events_file ||
               error_set(error, ERROR_USAGE, "%s is Google's task_events; give task_usage with it",
                         google->events_file);
    if (!google->events_file && isnan(intake->request))
        return error_set(error, ERROR_USAGE,
                         "%s is Google's task_usage, which has no requests; give task_events with "
                         "it, or --request",
                         google->usage_file);
    if (google->events_file && google->windows->len && !check_match(google, intake, error))
        return false;
    g_hash_table_foreach(google->requests, settle, NULL);
    int places[FIELDS];
    for (int field = MEMORY_REQUEST; field < FIELDS; field++)
        places[field] =
            collector_series(intake->collector, field == MEMORY           ? TRACE_MEMORY
                                                : field == MEMORY_REQUEST ? TRACE_MEMORY_REQUEST
                                                                          : headings[field].name);
    g_autoptr(GString) id = g_string_new("");
    for (guint i = 0; i < google->windows->len; i++) {
        const Window *window = &g_array_index(google->windows, Window, i);
        g_string_printf(id, "%s/%s", window->job, window->index);
        const Requests *requests = g_hash_table_lookup(google->requests, id->str);
        g_string_append_printf(id, "/%s", window->machine);
        UsageSample sample = usage_sample_blank();
        sample.task = id->str;
        sample.name = window->job;
        sample.machine = window->machine;
        sample.time = WINDOW * floor(window->start / WINDOW);
        sample.weight = window->seconds;
        sample.cpu = window->cpu;
        sample.request = requests ? value_at(requests->cpu, window->start) : NAN;
        if (requests && places[MEMORY_REQUEST] >= 0)
            sample.series[places[MEMORY_REQUEST]] = value_at(requests->memory, window->start);
        for (int field = MEMORY; field < FIELDS; field++)
            if (places[field] >= 0)
                sample.series[places[field]] = window->measures[field - MEMORY];
        intake_offer(intake, &sample, 0);
    }
    return true;
}
