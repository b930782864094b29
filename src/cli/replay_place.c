#include <math.h>

#include "cli/cluster_options.h"
#include "cli/commands.h"
#include "cli/rule_options.h"
#include "cli/schooling.h"
#include "formats/csv_out.h"
#include "model/units.h"
#include "replay/placing.h"
#include "replay/promise.h"

#define MOST_PLACERS 8

typedef struct {
    const char *policy;
    double risk;
    const char *promise;
    PlaceScore score;
    double cost_always_on;
    double cost_empty_off;
    double co2_kg_always_on;
    double co2_kg_empty_off;
} Row;

static const Column columns[] = {
    COLUMN(Row, policy, "POLICY", TEXT),
    COLUMN(Row, risk, "RISK", SHARE),
    SCORE_COLUMN(Row, "mean_seconds", mean_seconds, "MEAN TIME", SECONDS),
    SCORE_COLUMN(Row, "overload", overload, "OVERLOAD", SHARE),
    COLUMN(Row, promise, "RISK WAS", TEXT),
    SCORE_COLUMN(Row, "late", late, "LATE", SHARE),
    SCORE_COLUMN(Row, "kwh_always_on", kwh_always_on, "KWH, ON", NUMBER),
    SCORE_COLUMN(Row, "kwh_empty_off", kwh_empty_off, "KWH, OFF", NUMBER),
    COLUMN(Row, cost_always_on, "COST, ON", NUMBER),
    COLUMN(Row, cost_empty_off, "COST, OFF", NUMBER),
    COLUMN(Row, co2_kg_always_on, "KG CO2, ON", NUMBER),
    COLUMN(Row, co2_kg_empty_off, "KG CO2, OFF", NUMBER),
    SCORE_COLUMN(Row, "mean_wait", mean_wait, NULL, SECONDS),
    SCORE_COLUMN(Row, "busy_steps", busy_steps, NULL, COUNT),
    SCORE_COLUMN(Row, "nodes_used", nodes_used, NULL, COUNT),
    {0},
};

typedef struct {
    Study study;
    TraceOptions trace_options;
    ClusterOptions cluster;
    Schooling schooling;
    RuleOptions rules;
    const Placer *named;
    double price;
    double co2;
    Trace *trace;
    GArray *nodes;
    PlacingSetup setup;
    GArray *rows;
} Own;

static void own_clear(Own *own)
{
    study_clear(&own->study);
    trace_options_clear(&own->trace_options);
    cluster_options_clear(&own->cluster);
    schooling_clear(&own->schooling);
    rule_options_clear(&own->rules);
    trace_destroy(own->trace);
    g_clear_pointer(&own->nodes, g_array_unref);
    g_array_unref(own->rows);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Own, own_clear)

static bool choose(const char *name, const Placer **named, GError **error)
{
    const char *names[MOST_PLACERS];
    size_t count = 0;
    for (; placers[count]; count++)
        names[count] = placers[count]->name;
    int chosen = name ? options_choice("policy", name, names, count, error) : 0;
    *named = name && chosen >= 0 ? placers[chosen] : NULL;
    return chosen >= 0;
}

static bool parse_factor(const char *text, double *value, GError **error)
{
    return (cell_number(text, &(Spelling){0}, value, NULL) && *value >= 0) ||
           error_set(error, ERROR_USAGE, "'%.60s' is not a number such as 0.25", text);
}

static bool read_input(Own *own, GError **error)
{
    Study *study = &own->study;
    PlacingSetup *setup = &own->setup;
    own->nodes = cluster_options_read(&own->cluster, &setup->rules, error);
    if (!own->nodes ||
        (study->out && !draft_check(study->out, (char *[]){own->cluster.path, NULL}, error)))
        return false;
    setup->trace = own->trace =
        trace_options_read(&own->trace_options, study->paths, 0, &study->input.reading, error);
    setup->nodes = (const Node *)own->nodes->data;
    setup->node_count = own->nodes->len;
    setup->series = &own->schooling.series;
    if (!own->trace)
        return false;
    setup->rules.step = own->trace->step;
    const Task *misfit = placing_misfit(setup);
    if (misfit)
        return error_set(error, ERROR_USAGE,
                         "task %.60s asks for more cores (%g) or memory than any node of %s has",
                         misfit->id, own->trace->request[misfit->first], own->cluster.path);
    if (placing_work(setup) > PLACING_MOST_WORK)
        return error_set(
            error, ERROR_USAGE,
            "the replay would pass the limit of %s steps of nodes; try a longer --step",
            units_count(PLACING_MOST_WORK).text);
    return schooling_read(&own->schooling, own->trace, &own->trace_options, study, error);
}

static bool begin(Own *own, char **argv, GError **error)
{
    Study *study = &own->study;
    g_autofree char *name = NULL, *deadline = NULL, *price = NULL, *co2 = NULL;
    const GOptionEntry entries[] = {
        OPTION_VALUE("policy", &name, "NAME", "round-robin, rank or brim"),
        own->rules.entries[0],
        OPTION_VALUE("deadline", &deadline, "TIME", "from arrival, for tasks that state none"),
        OPTION_VALUE("price", &price, "X", "of a kWh, to show the cost"),
        OPTION_VALUE("co2", &co2, "GRAMS", "for a kWh, to show the emissions"),
        {0},
    };
    const Usage usage = {
        "replay place --cluster FILE [OPTION...] TRACE...",
        "Run a trace's tasks, in order of arrival, on a simulated cluster. Show the time\n"
        "from arrival to end, the overload, and the energy with empty nodes on and off.",
        {own->cluster.entries, entries, own->schooling.entries, own->trace_options.entries},
        false};
    return study_begin(study, &usage, argv, error) && choose(name, &own->named, error) &&
           study_check_out(study, "policy", name, error) &&
           rule_options_parse(&own->rules, study->out, error) &&
           options_value("deadline", deadline, units_parse_duration, &own->setup.deadline, error) &&
           options_value("price", price, parse_factor, &own->price, error) &&
           options_value("co2", co2, parse_factor, &own->co2, error) && read_input(own, error);
}

static void try_placer(Own *own, const Placer *placer, Placing *placings)
{
    g_autoptr(Forecaster) schooled =
        placer->forecasts ? schooling_forecaster(&own->schooling, method_named("brim", NULL), true)
                          : NULL;
    for (size_t i = 0; i < (schooled ? own->rules.risk_count : 1); i++) {
        g_autoptr(Forecaster) forecaster = schooled ? forecaster_copy(schooled) : NULL;
        double risk = own->setup.rules.risk = own->rules.risks[i];
        own->setup.forecaster = forecaster;
        PlaceScore score = placing_replay(&own->setup, placer, placings);
        Row row = {placer->name,
                   schooled ? risk : NAN,
                   schooled ? promise_verdict(risk, score.overload, score.busy_steps) : NULL,
                   score,
                   own->price * score.kwh_always_on,
                   own->price * score.kwh_empty_off,
                   own->co2 / 1e3 * score.kwh_always_on,
                   own->co2 / 1e3 * score.kwh_empty_off};
        g_array_append_val(own->rows, row);
    }
}

static char *against(double own, double other)
{
    return g_strdup_printf("%s %s", units_share(fabs(own / other - 1)).text,
                           own > other ? "more" : "less");
}

static void tell_finding(const Own *own)
{
    const Row *first = (const Row *)own->rows->data, *main = first;
    while (!main->promise && main + 1 < first + own->rows->len)
        main++;
    Report *report = own->study.report;
    bool stays_on = own->setup.rules.stays_on;
    double kwh = stays_on ? main->score.kwh_always_on : main->score.kwh_empty_off;
    double base = stays_on ? first->score.kwh_always_on : first->score.kwh_empty_off;
    report_finding(report,
                   "With %s, a task takes %s from arrival to end, and busy nodes are overloaded in "
                   "%s of their steps.",
                   main->policy, units_duration(main->score.mean_seconds).text,
                   units_share(main->score.overload).text);
    if (isnan(kwh))
        report_finding(report,
                       "The energy is unknown, since some nodes have no power curve. The others "
                       "use %.1f kWh while busy.",
                       main->score.known_kwh);
    else
        report_finding(report, "That takes %.1f kWh with empty nodes %s.", kwh,
                       stays_on ? "on" : "off");
    g_autofree char *time = against(main->score.mean_seconds, first->score.mean_seconds),
                    *energy = against(kwh, base);
    if (main != first && !isnan(kwh + base))
        report_finding(report, "Against %s, it is %s time and %s energy.", first->policy, time,
                       energy);
}

int command_replay_place(char **argv, GError **error)
{
    g_auto(Own) own = {.price = NAN,
                       .co2 = NAN,
                       .setup.deadline = NAN,
                       .rows = g_array_new(false, false, sizeof(Row))};
    trace_options_init(&own.trace_options);
    cluster_options_init(&own.cluster);
    schooling_init(&own.schooling);
    rule_options_init(&own.rules);
    if (!begin(&own, argv, error))
        return 0;
    Study *study = &own.study;
    g_autofree Placing *placings = g_new0(Placing, own.trace->task_count);
    for (const Placer *const *placer = placers; *placer; placer++)
        if (!own.named || own.named == *placer)
            try_placer(&own, *placer, placings);
    tell_finding(&own);
    trace_report(own.trace, study->report);
    report_number(study->report, "nodes", "Nodes", AS_COUNT, own.nodes->len);
    report_number(study->report, "energy_weight", "Weight", AS_NUMBER,
                  own.setup.rules.energy_weight);
    report_table(study->report, "policies", columns, 0);
    for (guint i = 0; i < own.rows->len; i++)
        study_add_row(study, columns, &g_array_index(own.rows, Row, i), own.rows->len == 1);
    FILE *out = study_out(study, "task,step,node", error);
    for (size_t i = 0; out && i < own.trace->task_count; i++) {
        csv_out_text(out, own.trace->tasks[i].id);
        fprintf(out, ",%zu,", placings[i].step);
        csv_out_text(out, own.setup.nodes[placings[i].node].name);
        fputc('\n', out);
    }
    study_finish(study, error);
    return 0;
}
