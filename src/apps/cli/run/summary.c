#include "apps/cli/run/summary.h"

#include <math.h>
#include <unistd.h>

#include "base/units.h"
#include "io/host/clock.h"
#include "io/report/json.h"
#include "io/report/terminal.h"

#define MOST_FAILURES_KEPT 1000
#define MOST_FAILURES_NAMED 10
#define MOST_ENERGIES_NAMED 4

typedef struct {
    int64_t jobs;
    int64_t succeeded;
    int64_t failed;
    int64_t cancelled;
    int64_t not_run;
    int64_t skipped;
    double seconds;
    double cpu_time;
    double cores;
    double utilization;
    int64_t most_running;
    int64_t steps;
    int64_t overloaded_steps;
    double overload;
    double risk;
    char *halted;
    double energy;
    const char *energy_basis;
} Summary;

typedef struct {
    int64_t id;
    int64_t number;
    double energy;
    const char *energy_basis;
} JobEnergy;

static const Field job_energy_fields[] = {
    NAMED_FIELD(JobEnergy, INTEGER, id),
    NAMED_FIELD(JobEnergy, INTEGER, number),
    NAMED_FIELD(JobEnergy, REAL, energy),
    NAMED_FIELD(JobEnergy, BYTES, energy_basis),
    {0},
};

static const Field summary_fields[] = {
    NAMED_FIELD(Summary, INTEGER, jobs),
    NAMED_FIELD(Summary, INTEGER, succeeded),
    NAMED_FIELD(Summary, INTEGER, failed),
    NAMED_FIELD(Summary, INTEGER, cancelled),
    NAMED_FIELD(Summary, INTEGER, not_run),
    NAMED_FIELD(Summary, INTEGER, skipped),
    NAMED_FIELD(Summary, REAL, seconds),
    NAMED_FIELD(Summary, REAL, cpu_time),
    NAMED_FIELD(Summary, REAL, cores),
    NAMED_FIELD(Summary, REAL, utilization),
    NAMED_FIELD(Summary, INTEGER, most_running),
    NAMED_FIELD(Summary, INTEGER, steps),
    NAMED_FIELD(Summary, INTEGER, overloaded_steps),
    NAMED_FIELD(Summary, REAL, overload),
    NAMED_FIELD(Summary, REAL, risk),
    NAMED_FIELD(Summary, BYTES, halted),
    NAMED_FIELD(Summary, REAL, energy),
    NAMED_FIELD(Summary, BYTES, energy_basis),
    {0},
};

void run_summary_clear(RunSummary *tally)
{
    json_decref(tally->failures);
    g_clear_pointer(&tally->energies, g_array_unref);
    run_view_clear(&tally->view);
}

void run_summary_add(RunSummary *tally, const JobView *job)
{
    tally->cpu_time += fmax(job->cpu_time, 0);
    if (!isnan(job->energy)) {
        tally->energies =
            tally->energies ? tally->energies : g_array_new(false, false, sizeof(JobEnergy));
        g_array_append_vals(
            tally->energies,
            &(JobEnergy){job->id, job->number, job->energy, g_intern_string(job->energy_basis)}, 1);
    }
    if (g_str_equal(job->state, "done")) {
        tally->succeeded++;
    } else if (g_str_equal(job->state, "cancelled")) {
        tally->cancelled++;
    } else if (tally->failed++ < MOST_FAILURES_KEPT) {
        json_array_append_new(tally->failures, json_of_fields(job_view_fields, job));
    }
}

static int64_t ended(const RunSummary *tally)
{
    return tally->succeeded + tally->failed + tally->cancelled;
}

static void append_eta(GString *line, const RunSummary *tally)
{
    const RunView *view = &tally->view;
    double since = clock_steady() - tally->viewed_at;
    double low = fmax(0, floor(view->left_low - since)),
           high = fmax(1, ceil(view->left_high - since));
    if (view->halted)
        g_string_append_printf(line, "%s; ending", view->halted);
    else if (view->waiting)
        g_string_append_printf(line, "waiting: %s", view->waiting);
    else if (tally->may_grow)
        g_string_append(line, "more input may come");
    else if (isnan(view->left_low + view->left_high))
        g_string_append(line, "ETA not known yet");
    else
        g_string_append_printf(line, "ETA %s to %s", units_duration(low).text,
                               units_duration(high).text);
}

void run_summary_draw(const RunSummary *tally)
{
    g_autoptr(GString) text = g_string_new("");
    g_string_printf(text, "%" G_GINT64_FORMAT "/%" G_GINT64_FORMAT "%s", ended(tally), tally->jobs,
                    tally->may_grow ? "+" : "");
    if (tally->failed)
        g_string_append_printf(text, " (%" G_GINT64_FORMAT " failed)", tally->failed);
    if (tally->view.running)
        g_string_append_printf(text, "  %" G_GINT64_FORMAT " running on %.1f cores",
                               tally->view.running, tally->view.demand);
    append_eta(g_string_append(text, "  "), tally);
    size_t width = CLAMP(terminal_width(STDERR_FILENO), 68, 100) - 64;
    g_autofree char *bar = terminal_bar((double)ended(tally) / (double)tally->jobs, width);
    g_autofree char *line = g_strconcat(bar, " ", text->str, NULL);
    terminal_status(line);
}

static Summary summary_of(const RunSummary *tally)
{
    const RunView *view = &tally->view;
    double seconds = clock_steady() - tally->began;
    double energy = tally->energies ? 0 : NAN;
    const char *basis = NULL;
    for (guint i = 0; tally->energies && i < tally->energies->len; i++) {
        const JobEnergy *job = &g_array_index(tally->energies, JobEnergy, i);
        energy += job->energy;
        basis = !basis || basis == job->energy_basis ? job->energy_basis : "partly measured";
    }
    return (Summary){.energy = energy,
                     .energy_basis = basis,
                     .jobs = tally->jobs + tally->skipped,
                     .succeeded = tally->succeeded,
                     .failed = tally->failed,
                     .cancelled = tally->cancelled,
                     .not_run = tally->jobs - ended(tally),
                     .skipped = tally->skipped,
                     .seconds = seconds,
                     .cpu_time = tally->cpu_time,
                     .cores = view->cores,
                     .utilization = tally->cpu_time / seconds / view->cores,
                     .most_running = view->most_running,
                     .steps = view->steps,
                     .overloaded_steps = view->overloaded_steps,
                     .overload =
                         view->steps ? (double)view->overloaded_steps / (double)view->steps : NAN,
                     .risk = tally->risk,
                     .halted = view->halted};
}

static void append_count(GString *line, int64_t count, const char *what)
{
    if (count)
        g_string_append_printf(line, ", %" G_GINT64_FORMAT " %s", count, what);
}

static void append_failures(GString *line, const RunSummary *tally)
{
    append_count(line, tally->failed, tally->failed == 1 ? "failed (job" : "failed (jobs");
    for (size_t i = 0; i < MIN(json_array_size(tally->failures), MOST_FAILURES_NAMED); i++) {
        json_t *number = json_object_get(json_array_get(tally->failures, i), "number");
        g_string_append_printf(line, " %" JSON_INTEGER_FORMAT, json_integer_value(number));
    }
    if (tally->failed)
        g_string_append(line, tally->failed > MOST_FAILURES_NAMED ? " ...)" : ")");
}

static int costliest_first(const void *a, const void *b)
{
    double left = ((const JobEnergy *)a)->energy, right = ((const JobEnergy *)b)->energy;
    return (left < right) - (left > right);
}

static void tell_energy(const RunSummary *tally, const Summary *summary)
{
    g_autoptr(GArray) jobs = g_array_copy(tally->energies);
    g_array_sort(jobs, costliest_first);
    g_autoptr(GString) line = g_string_new("");
    for (guint i = 0; i < MIN(jobs->len, MOST_ENERGIES_NAMED); i++)
        g_string_append_printf(line, "%sjob %" G_GINT64_FORMAT " %s", i ? ", " : "",
                               g_array_index(jobs, JobEnergy, i).number,
                               units_energy(g_array_index(jobs, JobEnergy, i).energy).text);
    if (jobs->len > MOST_ENERGIES_NAMED)
        g_string_append_printf(line, ", ... (%s on average)",
                               units_energy(summary->energy / jobs->len).text);
    terminal_say("energy %s, %s: %s", units_energy(summary->energy).text, summary->energy_basis,
                 line->str);
}

void run_summary_summarize(const RunSummary *tally)
{
    Summary summary = summary_of(tally);
    g_autoptr(GString) line = g_string_new("");
    g_string_printf(line, "%" G_GINT64_FORMAT " job%s in %s: %" G_GINT64_FORMAT " succeeded",
                    summary.jobs, summary.jobs == 1 ? "" : "s",
                    units_duration(summary.seconds).text, summary.succeeded);
    append_failures(line, tally);
    append_count(line, summary.cancelled, "cancelled");
    append_count(line, summary.not_run, "not run");
    append_count(line, summary.skipped, "done before");
    if (summary.halted)
        g_string_append_printf(line, "; %s", summary.halted);
    terminal_say("%s", line->str);
    if (!summary.most_running)
        return;
    g_string_printf(line, "up to %" G_GINT64_FORMAT " at once, utilization %s of %s, ",
                    summary.most_running, units_share(summary.utilization).text,
                    units_named_cores(summary.cores).text);
    if (summary.steps)
        g_string_append_printf(
            line, "overload in %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT " step%s (risk %s)",
            summary.overloaded_steps, summary.steps, summary.steps == 1 ? "" : "s",
            units_share(summary.risk).text);
    else
        g_string_append(line, "too short to measure overload");
    terminal_say("%s", line->str);
    if (tally->energies)
        tell_energy(tally, &summary);
}

void run_summary_print_json(const RunSummary *tally)
{
    Summary summary = summary_of(tally);
    json_t *object = json_of_fields(summary_fields, &summary);
    json_object_set(object, "failures", tally->failures);
    const GArray *energies = tally->energies;
    json_object_set_new(object, "energies",
                        json_of_rows(job_energy_fields, energies ? energies->data : NULL,
                                     energies ? energies->len : 0, sizeof(JobEnergy)));
    json_print(object);
}
