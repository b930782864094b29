#include "apps/cli/watch/snapshot.h"

#include <math.h>

#include "apps/cli/watch/etas.h"
#include "io/host/clock.h"
#include "io/report/json.h"
#include "io/report/terminal.h"

/* A narrower screen does without the range and the confidence. */
#define WIDE 76
#define BAR 10

static GArray *take_all(Message *reply, const Field *fields, size_t size, GDestroyNotify clear)
{
    GArray *rows = g_array_new(false, true, (guint)size);
    g_array_set_clear_func(rows, clear);
    do
        g_array_set_size(rows, rows->len + 1);
    while (reply && message_take(reply, fields, rows->data + (rows->len - 1) * size));
    return g_array_set_size(rows, rows->len - 1);
}

static int running_first(const void *a, const void *b)
{
    return !!isnan(((const JobView *)a)->started) - !!isnan(((const JobView *)b)->started);
}

Snapshot *snapshot_take(Client *client, double risk, GError **error)
{
    g_autoptr(Snapshot) snapshot = g_new0(Snapshot, 1);
    Request request = {.number = ETA_BRIM, .all = true, .progress = true};
    g_autoptr(Message) etas = etas_ask(client, &request, &snapshot->watch, error);
    g_autoptr(Message) jobs =
        etas ? client_ask(client, client_request("list", &(Request){0}), error) : NULL;
    g_autoptr(Message) status =
        jobs ? client_ask(client, client_request("status", &(Request){0}), error) : NULL;
    for (size_t horizon = 0; status && horizon < FORECAST_HORIZONS; horizon++)
        message_take(etas, load_view_fields, &snapshot->loads[horizon]);
    snapshot->processes = take_all(etas, process_view_fields, sizeof(ProcessView),
                                   (GDestroyNotify)process_view_clear);
    snapshot->jobs =
        take_all(jobs, job_view_fields, sizeof(JobView), (GDestroyNotify)job_view_clear);
    g_array_sort(snapshot->jobs, running_first);
    snapshot->time = clock_unix();
    snapshot->risk = risk;
    return status && message_take(status, status_view_fields, &snapshot->status)
               ? g_steal_pointer(&snapshot)
               : NULL;
}

void snapshot_destroy(Snapshot *snapshot)
{
    if (!snapshot)
        return;
    watch_view_clear(&snapshot->watch);
    status_view_clear(&snapshot->status);
    g_array_unref(snapshot->processes);
    g_array_unref(snapshot->jobs);
    g_free(snapshot);
}

json_t *snapshot_json(const Snapshot *snapshot)
{
    json_t *json = json_of_fields(watch_view_fields, &snapshot->watch);
    json_object_del(json, "is_first_look");
    json_object_del(json, "young");
    const GArray *processes = snapshot->processes, *jobs = snapshot->jobs;
    json_object_set_new(
        json, "forecast",
        json_of_rows(load_view_fields, snapshot->loads, FORECAST_HORIZONS, sizeof(LoadView)));
    json_object_set_new(
        json, "processes",
        json_of_rows(process_view_fields, processes->data, processes->len, sizeof(ProcessView)));
    json_object_set_new(json, "jobs",
                        json_of_rows(job_view_fields, jobs->data, jobs->len, sizeof(JobView)));
    return json;
}

G_GNUC_PRINTF(2, 3) static void add_line(GPtrArray *lines, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(lines, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static void add_summary(GPtrArray *lines, const Snapshot *snapshot, bool is_wide)
{
    const WatchView *watch = &snapshot->watch;
    g_autofree char *time = terminal_time(snapshot->time, snapshot->time);
    g_autofree char *bar = terminal_bar(watch->busy / watch->cores, is_wide ? 2 * BAR : BAR);
    g_autofree char *free_core = etas_free_core(watch);
    if (watch->rules.watching)
        add_line(lines, "brim %s  watching every %s, %s runs learned", time,
                 units_duration(watch->rules.interval).text,
                 units_count((double)watch->learned_runs).text);
    else
        add_line(lines, "brim %s  not learning: `brim watch` is off", time);
    add_line(lines, "Load      %s %s of %s", bar, units_cores(watch->busy).text,
             units_named_cores(watch->cores).text);
    GString *forecast = g_string_new("Forecast  ");
    double risk = 0;
    for (const LoadView *load = snapshot->loads; load < snapshot->loads + FORECAST_HORIZONS;
         load++) {
        g_string_append_printf(forecast, "%s%s in %s", load == snapshot->loads ? "" : ", ",
                               units_cores(load->cores).text, units_duration(load->ahead).text);
        risk = fmax(risk, load->risk);
    }
    g_ptr_array_add(lines, g_string_free(forecast, false));
    add_line(lines, "Risk      %s of overload (limit %s)", units_share(risk).text,
             units_share(snapshot->risk).text);
    const char *trouble = snapshot->status.trouble ? snapshot->status.trouble : watch->trouble;
    g_ptr_array_add(lines, terminal_safe(trouble ? trouble : free_core, 0));
}

typedef struct {
    int64_t id;
    const char *who;
    double cores;
    double progress;
    const char *instead; /* of the progress, or NULL */
    double left;
    double low;
    double high;
    const char *command;
} Row;

static void add_row(GPtrArray *lines, Row row, bool is_wide)
{
    g_autofree char *who = terminal_safe(row.who, 8), *command = terminal_safe(row.command, 500);
    g_autofree char *bar = terminal_bar(row.progress, BAR - 4),
                    *range = etas_range(row.low, row.high);
    g_autofree char *progress =
        row.instead           ? g_strdup(row.instead)
        : isnan(row.progress) ? g_strdup("?")
                              : g_strdup_printf("%s %3s", bar, etas_percent(row.progress).text);
    g_autofree char *more = g_strdup_printf("%-13s ", range);
    add_line(lines, "%7" G_GINT64_FORMAT " %s%*s %5s %-12s %6s %s%s", row.id, who,
             (int)(8 - g_utf8_strlen(who, -1)), "", units_cores(row.cores).text, progress,
             units_duration(row.left).text, is_wide ? more : "", command);
}

static void add_heading(GPtrArray *lines, const char *id, const char *who, bool is_wide)
{
    g_autofree char *more = g_strdup_printf("%-13s ", "RANGE");
    add_line(lines, SNAPSHOT_HEADING "%7s %-8s CORES PROGRESS       LEFT %sCOMMAND", id, who,
             is_wide ? more : "");
}

static void add_job(GPtrArray *lines, const JobView *job, double now, bool is_wide)
{
    bool waits = isnan(job->started);
    double left = job->predicted_end - now;
    g_autofree char *start =
        g_strdup_printf("in %s", units_duration(fmax(job->predicted_start - now, 0)).text);
    add_row(lines,
            (Row){job->id, job->state, waits ? job->predicted_cores : job->cores,
                  job->seconds / (job->seconds + left),
                  waits && !isnan(job->predicted_start) ? start : NULL, left < 0 ? 0 : left,
                  fmax(job->predicted_end_low - now, 0), job->predicted_end_high - now,
                  job->command},
            is_wide);
}

/* Of count rows, those that fit in room beside a line that counts the rest. */
static size_t shown_of(size_t count, size_t room)
{
    return count <= room ? count : MAX(room, 1) - 1;
}

char **snapshot_lines(const Snapshot *snapshot, size_t width, size_t height)
{
    GPtrArray *lines = g_ptr_array_new();
    bool is_wide = width >= WIDE;
    add_summary(lines, snapshot, is_wide);
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (guint i = 0; i < snapshot->processes->len; i++)
        if (isnan(g_array_index(snapshot->processes, ProcessView, i).job))
            g_ptr_array_add(others, &g_array_index(snapshot->processes, ProcessView, i));
    size_t jobs =
        MAX((size_t)(snapshot->status.queued + snapshot->status.running), snapshot->jobs->len);
    size_t fixed = lines->len + 1 + (jobs ? 1 : 0),
           room = height ? MAX(height, fixed) - fixed : SIZE_MAX / 2;
    size_t job_room = MIN(jobs, MAX(room / 2, room - MIN(room, MAX(others->len, 1))));

    add_heading(lines, "PID", "USER", is_wide);
    size_t shown = shown_of(others->len, room - job_room);
    for (size_t i = 0; i < shown; i++) {
        const ProcessView *process = others->pdata[i];
        add_row(lines,
                (Row){process->pid, process->user, process->cores, process->progress, NULL,
                      process->remaining, process->low, process->high, etas_command(process)},
                is_wide);
    }
    if (!others->len)
        add_line(lines, "        no %sprocess is busy", jobs ? "other " : "");
    else if (shown < others->len)
        add_line(lines, "        and %zu more", others->len - shown);
    if (jobs)
        add_heading(lines, "JOB", "STATE", is_wide);
    shown = MIN(shown_of(jobs, job_room), snapshot->jobs->len);
    for (size_t i = 0; i < shown; i++)
        add_job(lines, &g_array_index(snapshot->jobs, JobView, i), snapshot->time, is_wide);
    if (shown < jobs)
        add_line(lines, "        and %s more", units_count((double)(jobs - shown)).text);
    g_ptr_array_add(lines, NULL);
    return (char **)g_ptr_array_free(lines, false);
}
