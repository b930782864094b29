#include <math.h>
#include <stdio.h>

#include "apps/cli/client.h"
#include "apps/cli/commands.h"
#include "apps/cli/options.h"
#include "apps/cli/queue/job_names.h"
#include "base/units.h"
#include "base/view.h"
#include "io/host/clock.h"
#include "io/report/json.h"
#include "io/report/table.h"
#include "io/report/terminal.h"

static void show_text(const char *label, const char *text)
{
    if (text && *text)
        table_fact(label, "%s", text);
}

static void show_words(const char *label, char **words)
{
    g_autofree char *text = words ? g_strjoinv(" ", words) : NULL;
    show_text(label, text);
}

static void show_amount(const char *label, double value, Shown (*format)(double))
{
    if (!isnan(value))
        show_text(label, format(value).text);
}

static void show_time(const char *label, double time, double now)
{
    g_autofree char *text = isnan(time) ? NULL : terminal_time(time, now);
    show_text(label, text);
}

static void show_predictions(const JobView *job, double now)
{
    if (!isnan(job->predicted_start))
        table_fact("Starts in", "about %s", units_duration(job->predicted_start - now).text);
    if (!isnan(job->predicted_end))
        table_fact("Ends in", "about %s (%s to %s)", units_duration(job->predicted_end - now).text,
                   units_duration(job->predicted_end_low - now).text,
                   units_duration(job->predicted_end_high - now).text);
    if (!isnan(job->predicted_cores))
        table_fact("Forecast", "%s and up to %s, from %s",
                   units_named_cores(job->predicted_cores).text,
                   units_size(job->predicted_memory).text, job->basis);
}

static void show(const JobView *job)
{
    double now = clock_unix();
    table_fact("Job", "%" G_GINT64_FORMAT, job->id);
    if (job->in_array || !isnan(job->run))
        table_fact("In batch", "b%" G_GINT64_FORMAT ".%" G_GINT64_FORMAT, job->batch, job->number);
    show_text("Name", job->name);
    show_text("Group", job->group);
    show_text("Command", job->command);
    show_text("Node", job->node);
    show_text("Directory", job->directory);
    table_fact("State", "%s%s", job->state, job->background ? " (background)" : "");
    if (!isnan(job->exit))
        table_fact("Exit", "%.0f", job->exit);
    show_text("Reason", job->reason);
    show_text("Why", isnan(job->ended) ? job->why : NULL);
    if (job->priority)
        table_fact("Priority", "%" G_GINT64_FORMAT, job->priority);
    if (job->tries > 1)
        table_fact("Tries", "%" G_GINT64_FORMAT, job->tries);
    show_words("After", job->after);
    show_words("After any", job->after_any);
    show_time("Not before", job->not_before, now);
    show_words("Resources", job->resources);
    show_words("Given", job->units);
    show_amount("Asked cores", job->cpus, units_cores);
    show_amount("Asked mem", job->memory, units_size);
    show_amount("Time limit", job->limit, units_duration);
    show_time("Submitted", job->submitted, now);
    show_time("Started", job->started, now);
    show_time("Ended", job->ended, now);
    show_amount("Run time", job->seconds, units_duration);
    show_amount("CPU time", job->cpu_time, units_duration);
    show_amount("Mean cores", job->cores, units_cores);
    show_amount("Peak memory", job->peak_memory, units_size);
    if (!isnan(job->energy))
        table_fact("Energy", "%s, %s", units_energy(job->energy).text, job->energy_basis);
    show_predictions(job, now);
    show_text("Log", job->log);
    show_text("Output", job->output);
}

static void tell_why(const JobView *job)
{
    g_autofree char *why = terminal_safe(job->why, 0);
    printf("Job %" G_GINT64_FORMAT ": %s.\n", job->id, why);
    if (!isnan(job->predicted_start))
        printf("It is expected to start in about %s.\n",
               units_duration(job->predicted_start - clock_unix()).text);
}

static int report(char **argv, const char *form, const char *about, void (*print)(const JobView *),
                  GError **error)
{
    gboolean as_json = false;
    const GOptionEntry entries[] = {OPTION_JSON(&as_json), {0}};
    g_auto(GStrv) ids = job_names_parse_one(&(Usage){form, about, {entries}, false}, argv, error);
    g_autoptr(Message) reply =
        ids ? client_ask_once("show", &(Request){.ids = ids, .all = true}, error) : NULL;
    g_auto(JobView) job = {0};
    if (!reply || !message_take(reply, job_view_fields, &job))
        return 0;
    if (as_json)
        json_print(json_of_fields(job_view_fields, &job));
    else
        print(&job);
    return 0;
}

int command_show(char **argv, GError **error)
{
    return report(argv, "show [OPTION...] ID",
                  "Show what a job asked for, what it used, and what brim expects of it.", show,
                  error);
}

int command_why(char **argv, GError **error)
{
    return report(argv, "why [OPTION...] ID", "Say why a job is waiting, with the numbers.",
                  tell_why, error);
}
