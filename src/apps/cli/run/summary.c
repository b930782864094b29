#include "apps/cli/run/summary.h"

#include <math.h>
#include <unistd.h>

#include "base/units.h"
#include "io/host/clock.h"
#include "io/report/json.h"
#include "io/report/terminal.h"

/* The failed jobs that --json lists, and the failures and energies that the summary names. These
 * are judgements, which keep the output short. */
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
    double most_nodes;
    double allocated;
    int64_t steps;
    int64_t overloaded_steps;
    double overload;
    double risk;
    int64_t paused;
    int64_t crowd_failures;
    double crowd_limit;
    char *halted;
    double energy;
    const char *energy_basis;
} Totals;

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
    NAMED_FIELD(Totals, INTEGER, jobs),
    NAMED_FIELD(Totals, INTEGER, succeeded),
    NAMED_FIELD(Totals, INTEGER, failed),
    NAMED_FIELD(Totals, INTEGER, cancelled),
    NAMED_FIELD(Totals, INTEGER, not_run),
    NAMED_FIELD(Totals, INTEGER, skipped),
    NAMED_FIELD(Totals, REAL, seconds),
    NAMED_FIELD(Totals, REAL, cpu_time),
    NAMED_FIELD(Totals, REAL, cores),
    NAMED_FIELD(Totals, REAL, utilization),
    NAMED_FIELD(Totals, INTEGER, most_running),
    NAMED_FIELD(Totals, REAL, most_nodes),
    NAMED_FIELD(Totals, REAL, allocated),
    NAMED_FIELD(Totals, INTEGER, steps),
    NAMED_FIELD(Totals, INTEGER, overloaded_steps),
    NAMED_FIELD(Totals, REAL, overload),
    NAMED_FIELD(Totals, REAL, risk),
    NAMED_FIELD(Totals, INTEGER, paused),
    NAMED_FIELD(Totals, INTEGER, crowd_failures),
    NAMED_FIELD(Totals, REAL, crowd_limit),
    NAMED_FIELD(Totals, BYTES, halted),
    NAMED_FIELD(Totals, REAL, energy),
    NAMED_FIELD(Totals, BYTES, energy_basis),
    {0},
};

void run_summary_clear(RunSummary *summary)
{
    json_decref(summary->failures);
    g_clear_pointer(&summary->energies, g_array_unref);
    run_view_clear(&summary->view);
}

void run_summary_add(RunSummary *summary, const JobView *job)
{
    summary->cpu_time += fmax(job->cpu_time, 0);
    if (!isnan(job->energy)) {
        summary->energies =
            summary->energies ? summary->energies : g_array_new(false, false, sizeof(JobEnergy));
        g_array_append_vals(
            summary->energies,
            &(JobEnergy){job->id, job->number, job->energy, g_intern_string(job->energy_basis)}, 1);
    }
    if (g_str_equal(job->state, "done")) {
        summary->succeeded++;
    } else if (g_str_equal(job->state, "cancelled")) {
        summary->cancelled++;
    } else if (summary->failed++ < MOST_FAILURES_KEPT) {
        json_array_append_new(summary->failures, json_of_fields(job_view_fields, job));
    }
}

static int64_t ended(const RunSummary *summary)
{
    return summary->succeeded + summary->failed + summary->cancelled;
}

static void append_eta(GString *line, const RunSummary *summary)
{
    const RunView *view = &summary->view;
    double since = clock_steady() - summary->viewed_at;
    double low = fmax(0, floor(view->left_low - since)),
           high = fmax(1, ceil(view->left_high - since));
    if (view->halted)
        g_string_append_printf(line, "%s; ending", view->halted);
    else if (view->waiting)
        g_string_append_printf(line, "waiting: %s", view->waiting);
    else if (summary->may_grow)
        g_string_append(line, "more input may come");
    else if (isnan(view->left_low + view->left_high))
        g_string_append(line, "ETA not known yet");
    else
        g_string_append_printf(line, "ETA %s to %s", units_duration(low).text,
                               units_duration(high).text);
}

void run_summary_draw(const RunSummary *summary)
{
    g_autoptr(GString) text = g_string_new("");
    g_string_printf(text, "%" G_GINT64_FORMAT "/%" G_GINT64_FORMAT "%s", ended(summary),
                    summary->jobs, summary->may_grow ? "+" : "");
    if (summary->failed)
        g_string_append_printf(text, " (%" G_GINT64_FORMAT " failed)", summary->failed);
    if (summary->view.running)
        g_string_append_printf(text, "  %" G_GINT64_FORMAT " running on %.1f cores",
                               summary->view.running, summary->view.demand);
    if (summary->view.nodes)
        g_string_append_printf(text, ", %" G_GINT64_FORMAT " node%s", summary->view.nodes,
                               summary->view.nodes == 1 ? "" : "s");
    append_eta(g_string_append(text, "  "), summary);
    size_t width = CLAMP(terminal_width(STDERR_FILENO), 68, 100) - 64;
    g_autofree char *bar = terminal_bar((double)ended(summary) / (double)summary->jobs, width);
    g_autofree char *line = g_strconcat(bar, " ", text->str, NULL);
    terminal_status(line);
}

static Totals totals_of(const RunSummary *summary)
{
    const RunView *view = &summary->view;
    double seconds = clock_steady() - summary->began;
    double energy = summary->energies ? 0 : NAN;
    const char *basis = NULL;
    for (guint i = 0; summary->energies && i < summary->energies->len; i++) {
        const JobEnergy *job = &g_array_index(summary->energies, JobEnergy, i);
        energy += job->energy;
        basis = !basis || basis == job->energy_basis ? job->energy_basis : "partly measured";
    }
    return (Totals){.energy = energy,
                    .energy_basis = basis,
                    .jobs = summary->jobs + summary->skipped,
                    .succeeded = summary->succeeded,
                    .failed = summary->failed,
                    .cancelled = summary->cancelled,
                    .not_run = summary->jobs - ended(summary),
                    .skipped = summary->skipped,
                    .seconds = seconds,
                    .cpu_time = summary->cpu_time,
                    .cores = view->cores,
                    .utilization = summary->cpu_time /
                                   (view->most_nodes ? view->allocated : seconds * view->cores),
                    .most_nodes = view->most_nodes ? (double)view->most_nodes : NAN,
                    .allocated = view->most_nodes ? view->allocated : NAN,
                    .most_running = view->most_running,
                    .steps = view->steps,
                    .overloaded_steps = view->overloaded_steps,
                    .overload =
                        view->steps ? (double)view->overloaded_steps / (double)view->steps : NAN,
                    .risk = summary->risk,
                    .paused = view->paused,
                    .crowd_failures = view->crowd_failures,
                    .crowd_limit = view->crowd_limit ? (double)view->crowd_limit : NAN,
                    .halted = view->halted};
}

static void append_count(GString *line, int64_t count, const char *what)
{
    if (count)
        g_string_append_printf(line, ", %" G_GINT64_FORMAT " %s", count, what);
}

static void append_failures(GString *line, const RunSummary *summary)
{
    append_count(line, summary->failed, summary->failed == 1 ? "failed (job" : "failed (jobs");
    for (size_t i = 0; i < MIN(json_array_size(summary->failures), MOST_FAILURES_NAMED); i++) {
        json_t *number = json_object_get(json_array_get(summary->failures, i), "number");
        g_string_append_printf(line, " %" JSON_INTEGER_FORMAT, json_integer_value(number));
    }
    if (summary->failed)
        g_string_append(line, summary->failed > MOST_FAILURES_NAMED ? " ...)" : ")");
}

static int costliest_first(const void *a, const void *b)
{
    double left = ((const JobEnergy *)a)->energy, right = ((const JobEnergy *)b)->energy;
    return (left < right) - (left > right);
}

static void tell_energy(const RunSummary *summary, const Totals *totals)
{
    g_autoptr(GArray) jobs = g_array_copy(summary->energies);
    g_array_sort(jobs, costliest_first);
    g_autoptr(GString) line = g_string_new("");
    for (guint i = 0; i < MIN(jobs->len, MOST_ENERGIES_NAMED); i++)
        g_string_append_printf(line, "%sjob %" G_GINT64_FORMAT " %s", i ? ", " : "",
                               g_array_index(jobs, JobEnergy, i).number,
                               units_energy(g_array_index(jobs, JobEnergy, i).energy).text);
    if (jobs->len > MOST_ENERGIES_NAMED)
        g_string_append_printf(line, ", ... (%s on average)",
                               units_energy(totals->energy / jobs->len).text);
    terminal_say("energy %s, %s: %s", units_energy(totals->energy).text, totals->energy_basis,
                 line->str);
}

static void tell_lost_bets(const Totals *totals)
{
    if (totals->paused)
        terminal_say("%" G_GINT64_FORMAT
                     " job%s paused for a while, when jobs rose together in CPU or memory",
                     totals->paused, totals->paused == 1 ? " was" : "s were");
    if (!totals->crowd_failures)
        return;
    terminal_say("%" G_GINT64_FORMAT
                 " job%s failed when brim ran more at once, so it now runs at most %.0f like jobs",
                 totals->crowd_failures, totals->crowd_failures == 1 ? "" : "s",
                 totals->crowd_limit);
    if (totals->failed)
        terminal_say("to run only the failed jobs again, repeat the command with --resume");
}

static void tell_of_losses(const RunSummary *summary)
{
    for (size_t i = 0; i < json_array_size(summary->failures); i++) {
        json_t *job = json_array_get(summary->failures, i);
        if (!json_is_string(json_object_get(job, "node")) ||
            g_strcmp0(json_string_value(json_object_get(job, "state")), "lost"))
            continue;
        terminal_say("a job that was lost may have done part of its work; --resume runs it again, "
                     "and --retries would have");
        return;
    }
}

static void tell_of_logs(const RunSummary *summary)
{
    for (size_t i = 0; i < json_array_size(summary->failures); i++) {
        json_t *job = json_array_get(summary->failures, i);
        bool has_tries = json_integer_value(json_object_get(job, "tries")) > 1;
        if (!has_tries && !json_integer_value(json_object_get(job, "output_bytes")))
            continue;
        terminal_say("to see a failed job's output again: brim log %sb%" JSON_INTEGER_FORMAT
                     ".%" JSON_INTEGER_FORMAT,
                     has_tries ? "--all " : "", json_integer_value(json_object_get(job, "batch")),
                     json_integer_value(json_object_get(job, "number")));
        return;
    }
}

void run_summary_print(const RunSummary *summary)
{
    Totals totals = totals_of(summary);
    g_autoptr(GString) line = g_string_new("");
    g_string_printf(line, "%" G_GINT64_FORMAT " job%s in %s: %" G_GINT64_FORMAT " succeeded",
                    totals.jobs, totals.jobs == 1 ? "" : "s", units_duration(totals.seconds).text,
                    totals.succeeded);
    append_failures(line, summary);
    append_count(line, totals.cancelled, "cancelled");
    append_count(line, totals.not_run, "not run");
    append_count(line, totals.skipped, "done before");
    if (totals.halted)
        g_string_append_printf(line, "; %s", totals.halted);
    terminal_say("%s", line->str);
    tell_of_logs(summary);
    tell_of_losses(summary);
    if (!totals.most_running)
        return;
    g_string_printf(line, "up to %" G_GINT64_FORMAT " at once", totals.most_running);
    if (totals.most_nodes > 0)
        g_string_append_printf(
            line, " on %.0f node%s, utilization %s of %s of allocated core time, ",
            totals.most_nodes, totals.most_nodes == 1 ? "" : "s",
            units_share(totals.utilization).text, units_duration(totals.allocated).text);
    else
        g_string_append_printf(line, ", utilization %s of %s, ",
                               units_share(totals.utilization).text,
                               units_named_cores(totals.cores).text);
    if (totals.steps)
        g_string_append_printf(line,
                               "overload in %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT
                               " step%s (risk %s; one job a core alone is no overload)",
                               totals.overloaded_steps, totals.steps, totals.steps == 1 ? "" : "s",
                               units_share(totals.risk).text);
    else
        g_string_append(line, "too short to measure overload");
    terminal_say("%s", line->str);
    tell_lost_bets(&totals);
    if (summary->energies)
        tell_energy(summary, &totals);
}

void run_summary_print_json(const RunSummary *summary)
{
    Totals totals = totals_of(summary);
    json_t *object = json_of_fields(summary_fields, &totals);
    json_object_set(object, "failures", summary->failures);
    const GArray *energies = summary->energies;
    json_object_set_new(object, "energies",
                        json_of_rows(job_energy_fields, energies ? energies->data : NULL,
                                     energies ? energies->len : 0, sizeof(JobEnergy)));
    json_print(object);
}
