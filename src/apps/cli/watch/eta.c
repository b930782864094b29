#include <math.h>
#include <stdio.h>

#include "apps/cli/commands.h"
#include "apps/cli/options.h"
#include "apps/cli/watch/etas.h"
#include "io/report/json.h"
#include "io/report/table.h"
#include "io/report/terminal.h"

/* A judgement: the daemon inspects all of them in one request, which must stay brief. */
#define MOST_PIDS 1000
#define MOST_COMMAND_CHARACTERS 24

/* brim's own confidence does not mark its better answers, so its range stands alone. */
static bool has_confidence(const char *predictor)
{
    return !g_str_equal(predictor, eta_predictor_names[ETA_BRIM]);
}

static void print_one(const ProcessView *process)
{
    table_fact("Process", "%" G_GINT64_FORMAT " of %s: %s", process->pid, process->user,
               etas_command(process));
    if (!isnan(process->job))
        table_fact("Job", "%.0f", process->job);
    table_fact("So far", "%s, with %s of CPU time; now %s and %s",
               units_duration(process->time - process->started).text,
               units_duration(process->cpu_time).text, units_named_cores(process->cores).text,
               units_size(process->memory).text);
    if (isnan(process->remaining)) {
        table_fact("Time left", "unknown: %s", process->basis);
        return;
    }
    g_autofree char *end = terminal_time(process->time + process->remaining, process->time);
    table_fact("Time left", "%s, until about %s; %s done", units_duration(process->remaining).text,
               end, etas_percent(process->progress).text);
    if (!isnan(process->low + process->high))
        table_fact("Range", "%s to %s", units_duration(process->low).text,
                   units_duration(process->high).text);
    if (has_confidence(process->predictor))
        table_fact("Confidence", "%s that its whole run is within 10%% of this",
                   etas_percent(process->confidence).text);
    table_fact("Basis", "%s", process->basis);
}

static void add_row(Table *table, const ProcessView *process, EtaPredictor predictor)
{
    g_autofree char *pid = g_strdup_printf("%" G_GINT64_FORMAT, process->pid);
    g_autofree char *range = etas_range(process->low, process->high);
    g_autofree char *command = terminal_safe(etas_command(process), MOST_COMMAND_CHARACTERS);
    Shown confidence =
        has_confidence(process->predictor) ? etas_percent(process->confidence) : (Shown){""};
    bool is_own = predictor == ETA_BRIM;
    table_add(table,
              (const char *[]){pid, predictor == ETA_ALL ? process->predictor : process->user,
                               command, units_duration(process->remaining).text, range,
                               is_own ? process->basis : confidence.text, process->basis});
}

static void print_text(Message *reply, const WatchView *view, guint pids, EtaPredictor predictor)
{
    bool compares = predictor == ETA_ALL, is_own = predictor == ETA_BRIM;
    const char *const headings[] = {">PID",
                                    compares ? "PREDICTOR" : "USER",
                                    "COMMAND",
                                    ">LEFT",
                                    "RANGE",
                                    is_own ? "BASIS" : ">CONF",
                                    is_own ? NULL : "BASIS",
                                    NULL};
    g_autoptr(Table) table = table_new(headings);
    g_auto(ProcessView) process = {0};
    size_t rows = 0;
    while (message_take(reply, process_view_fields, &process)) {
        if (pids == 1 && !compares) {
            print_one(&process);
        } else {
            add_row(table, &process, predictor);
            rows++;
        }
    }
    if (rows)
        table_print(table);
    g_autofree char *free_core = etas_free_core(view);
    if (!pids)
        printf("%s%s\n", rows || view->young ? "" : "No process is busy. ", free_core);
    fflush(stdout);
    if (!pids && view->young)
        terminal_say("%" G_GINT64_FORMAT " busy process%s no estimate and under %s of CPU time; "
                     "`brim eta --all` lists those too",
                     view->young, view->young == 1 ? " has" : "es have",
                     units_duration(view->rules.min_cpu).text);
    if (!view->rules.watching)
        terminal_say("`brim watch` would learn from processes as they end; it is off");
}

static bool check_pids(char *const *pids, GError **error)
{
    for (size_t i = 0; pids[i]; i++) {
        if (!request_id(pids[i]))
            return error_set(error, ERROR_USAGE, "'%.40s' is not a PID", pids[i]);
        if (i == MOST_PIDS)
            return error_set(error, ERROR_USAGE,
                             "the limit is %d PIDs; with none, all busy processes are listed",
                             MOST_PIDS);
    }
    return true;
}

int command_eta(char **argv, GError **error)
{
    gboolean all = false, as_json = false;
    g_autofree char *name = NULL;
    const GOptionEntry entries[] = {
        OPTION_FLAG("all", 'a', &all, "also list busy processes that have used little CPU time"),
        OPTION_VALUE("predictor", &name, "NAME",
                     "brim, similar, normal, args, mem, mem+args or all"),
        OPTION_JSON(&as_json),
        {0},
    };
    const Usage usage = {
        "eta [OPTION...] [PID...]",
        "Say when processes will end: those named, or all that are busy. It goes by the\n"
        "like ones that `brim watch` has seen, and by their place in a file that they read.",
        {entries},
        false};
    g_auto(GStrv) pids = options_parse(&usage, argv, error);
    if (!pids || !check_pids(pids, error))
        return 0;
    int predictor = name
                        ? options_choice("predictor", name, eta_predictor_names, ETA_CHOICES, error)
                        : ETA_BRIM;
    g_autoptr(Client) client = predictor >= 0 ? client_new(error) : NULL;
    g_auto(WatchView) view = {0};
    g_autoptr(Message) reply =
        client ? etas_ask(client, &(Request){.ids = pids, .number = predictor, .all = all}, &view,
                          error)
               : NULL;
    if (!reply)
        return 1;
    if (view.trouble)
        terminal_say("%s", view.trouble);
    if (!as_json) {
        print_text(reply, &view, g_strv_length(pids), (EtaPredictor)predictor);
        return 0;
    }
    g_auto(ProcessView) process = {0};
    size_t count = 0;
    while (message_take(reply, process_view_fields, &process))
        json_print_item(json_of_fields(process_view_fields, &process), count++);
    json_print_end(count);
    return 0;
}
