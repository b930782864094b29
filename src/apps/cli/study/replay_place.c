#include <math.h>

#include "apps/cli/cluster_options.h"
#include "apps/cli/commands.h"
#include "apps/cli/study/charts.h"
#include "apps/cli/study/risk_verdict.h"
#include "apps/cli/study/rule_options.h"
#include "apps/cli/study/training_options.h"
#include "base/units.h"
#include "drivers/replay/placing.h"
#include "io/formats/csv_out.h"

typedef struct {
    const char *policy;
    RiskVerdict verdict;
    PlaceScore score;
    double last_end; /* seconds from the first arrival */
    double cost_always_on;
    double cost_empty_off;
    double co2_kg_always_on;
    double co2_kg_empty_off;
} Row;

static const Column columns[] = {
    COLUMN(Row, policy, "POLICY", TEXT),
    {"risk", "RISK", AS_SHARE, offsetof(Row, verdict.risk)},
    SCORE_COLUMN(Row, "mean_seconds", mean_seconds, "MEAN TIME", SECONDS),
    SCORE_COLUMN(Row, "overload", overload, "OVERLOAD", SHARE),
    RISK_VERDICT_COLUMNS(Row),
    SCORE_COLUMN(Row, "late", late, "LATE", SHARE),
    SCORE_COLUMN(Row, "kwh_always_on", kwh_always_on, "ENERGY IF ON", NUMBER),
    SCORE_COLUMN(Row, "kwh_empty_off", kwh_empty_off, "ENERGY IF OFF", NUMBER),
    COLUMN(Row, cost_always_on, "COST IF ON", NUMBER),
    COLUMN(Row, cost_empty_off, "COST IF OFF", NUMBER),
    COLUMN(Row, co2_kg_always_on, "KG CO2 IF ON", NUMBER),
    COLUMN(Row, co2_kg_empty_off, "KG CO2 IF OFF", NUMBER),
    SCORE_COLUMN(Row, "utilization", utilization, "BUSY", SHARE),
    SCORE_COLUMN(Row, "mean_wait", mean_wait, NULL, SECONDS),
    SCORE_COLUMN(Row, "busy_steps", overloads.trials, NULL, COUNT),
    COLUMN(Row, last_end, NULL, SECONDS),
    SCORE_COLUMN(Row, "nodes_used", nodes_used, NULL, COUNT),
    {0},
};

typedef struct {
    Study study;
    TraceOptions trace_options;
    ClusterOptions cluster;
    TrainingOptions training_options;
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
    training_options_clear(&own->training_options);
    rule_options_clear(&own->rules);
    trace_destroy(own->trace);
    g_clear_pointer(&own->nodes, g_array_unref);
    g_array_unref(own->rows);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Own, own_clear)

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
        !study_add_inputs(study, "Cluster", (char *[]){own->cluster.path, NULL}, error))
        return false;
    setup->trace = own->trace =
        trace_options_read(&own->trace_options, study->paths, 0, study, error);
    setup->nodes = (const Node *)own->nodes->data;
    setup->node_count = own->nodes->len;
    setup->series = &own->training_options.series;
    if (!own->trace)
        return false;
    const TraceTask *misfit = placing_misfit(setup);
    if (misfit)
        return error_set(error, ERROR_USAGE,
                         "task %.60s asks for more cores (%g) or memory than any node of %s has",
                         misfit->id, own->trace->request[misfit->first], own->cluster.path);
    if (placing_work(setup) > PLACING_MOST_WORK)
        return error_set(
            error, ERROR_USAGE,
            "the replay would pass the limit of %s steps of nodes; try a longer --step",
            units_count(PLACING_MOST_WORK).text);
    return training_options_read(&own->training_options, own->trace, &own->trace_options, study,
                                 error);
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
        {own->cluster.entries, entries, own->training_options.entries, own->trace_options.entries},
        false};
    if (!study_begin(study, &usage, glossary_place, argv, error))
        return false;
    own->named = options_pick("policy", name, placers, error);
    return !*error && study_check_out(study, "policy", name, error) &&
           rule_options_parse(&own->rules, study->out, error) &&
           options_value("deadline", deadline, units_parse_duration, &own->setup.deadline, error) &&
           options_value("price", price, parse_factor, &own->price, error) &&
           options_value("co2", co2, parse_factor, &own->co2, error) && read_input(own, error);
}

static void try_placer(Own *own, const Placer *placer, Placing *placings)
{
    g_autoptr(UsageLearner) trained =
        placer->forecasts ? training_options_usage_learner(&own->training_options,
                                                           method_named("brim", NULL), true)
                          : NULL;
    for (size_t i = 0; i < (trained ? own->rules.risk_count : 1); i++) {
        g_autoptr(UsageLearner) learner = trained ? usage_learner_copy(trained) : NULL;
        double risk = own->setup.risk = own->rules.risks[i];
        own->setup.learner = learner;
        PlaceScore score = placing_replay(&own->setup, placer, placings);
        double seconds = (double)score.steps * own->trace->step;
        Exposure exposure = {seconds, seconds / score.overloads.trials, 0, RISK_TEST_USUAL_RUN};
        Row row = {placer->name, risk_verdict(trained ? risk : NAN, score.overloads, exposure),
                   score, .last_end = seconds};
        g_array_append_val(own->rows, row);
    }
}

/* Over one period for all, which lasts until the slowest has ended its last task. */
static void count_energy(Own *own)
{
    Row *first = (Row *)own->rows->data, *end = first + own->rows->len;
    size_t steps = 0;
    for (const Row *row = first; row < end; row++)
        steps = MAX(steps, row->score.steps);
    for (Row *row = first; row < end; row++) {
        placing_extend(&own->setup, &row->score, steps);
        row->cost_always_on = own->price * row->score.kwh_always_on;
        row->cost_empty_off = own->price * row->score.kwh_empty_off;
        row->co2_kg_always_on = own->co2 / 1e3 * row->score.kwh_always_on;
        row->co2_kg_empty_off = own->co2 / 1e3 * row->score.kwh_empty_off;
    }
}

static double period_of(const Own *own)
{
    return (double)g_array_index(own->rows, Row, 0).score.steps * own->trace->step;
}

static char *against(double own, double other)
{
    if (fabs(own - other) <= 1e-9 * other)
        return g_strdup("no more");
    return g_strdup_printf("%s %s", units_share(fabs(own / other - 1)).text,
                           own > other ? "more" : "less");
}

static double kwh_of(const Own *own, const Row *row)
{
    return own->setup.rules.stays_on ? row->score.kwh_always_on : row->score.kwh_empty_off;
}

static void tell_finding(const Own *own, const Row *first, const Row *main)
{
    Report *report = own->study.report;
    double kwh = kwh_of(own, main), base = kwh_of(own, first);
    g_autofree char *time = against(main->score.mean_seconds, first->score.mean_seconds),
                    *energy = against(kwh, base);
    const char *empty_nodes = own->setup.rules.stays_on ? "on" : "off";
    Shown mean = units_duration(main->score.mean_seconds);
    bool has_energy = !isnan(kwh + base);
    g_autofree char *gain =
        main == first ? g_strdup_printf("takes a mean time of %s from arrival to end", mean.text)
                      : g_strdup_printf("takes %s%s%s time than by %s", has_energy ? energy : "",
                                        has_energy ? " energy and " : "", time, first->policy);
    g_autofree char *result =
        g_strdup_printf("Placing by %s %s, with overload in %s of the steps of nodes in use",
                        main->policy, gain, units_share(main->score.overload).text);
    risk_verdict_tell(&main->verdict, result, "the steps of nodes in use", report);
    if (main != first)
        report_finding(report, "The mean time from a task's arrival to its end is %s.", mean.text);
    if (isnan(kwh))
        report_finding(report,
                       "The energy is unknown, since some nodes have no power curve. The others "
                       "use %.1f kWh while in use.",
                       main->score.known_kwh);
    else
        report_finding(report, "The cluster uses %s in %s, with empty nodes %s.",
                       units_energy(kwh * JOULES_A_KWH).text, units_duration(period_of(own)).text,
                       empty_nodes);
}

static void draw(const Own *own, const Row *first, const Row *main)
{
    Report *report = own->study.report;
    const Row *end = first + own->rows->len;
    double step = own->trace->step, cores = 0;
    for (size_t i = 0; i < own->setup.node_count; i++)
        cores += own->setup.nodes[i].cores;
    charts_begin_time(report, "Power", "The whole cluster. The area below a line is its energy.",
                      "Watts");
    charts_add_time_series(report, main->policy, &main->score.watts, step, false);
    if (main != first)
        charts_add_time_series(report, first->policy, &first->score.watts, step, false);
    charts_begin_time(report, "Load against capacity",
                      "Nodes that are not in use could be turned off.", "Cores");
    charts_add_time_series(report, main->policy, &main->score.demand, step, true);
    charts_add_time_series(report, "cores of its nodes in use", &main->score.busy_cores, step,
                           false);
    chart_level(report, "capacity", NAN, cores);
    chart_begin(report, "Energy against time", "Lower and further left is better.",
                (Axis){"Mean time from arrival to end", AS_SECONDS, false},
                (Axis){"Energy, kWh", AS_NUMBER, false});
    for (const Row *row = first; row < end; row++)
        charts_add_point(report, row->policy, row->score.mean_seconds, kwh_of(own, row), NULL);
    chart_begin(report, "Busy against overload",
                "Of the nodes in use. Higher and further left is better.",
                (Axis){"Overload", AS_SHARE, true}, (Axis){"Busy", AS_SHARE, false});
    for (const Row *row = first; row < end; row++)
        charts_add_point(report, row->policy, row->score.overload, row->score.utilization, NULL);
    chart_level(report, "stated risk", main->verdict.risk, NAN);
    charts_add_power_curves(report, own->setup.nodes, own->setup.node_count);
    charts_begin_calibration(report, "Overload");
    for (const Row *row = first; row < end; row++)
        charts_add_point(report, row->policy, row->verdict.risk, row->score.overload, NULL);
}

static void note_settings(const Own *own)
{
    Report *report = own->study.report;
    const PlacingSetup *setup = &own->setup;
    rule_options_note(&own->rules, NULL, report);
    report_number(report, "energy_weight", NULL, AS_NUMBER, setup->rules.energy_weight);
    report_note(report, NOTE_SETTING, "Energy weight",
                "%g, where 0 is for the least time and 1 for the least energy",
                setup->rules.energy_weight);
    report_note(report, NOTE_SETTING, "Empty nodes", "%s",
                setup->rules.stays_on ? "stay on" : "are turned off");
    report_note(report, NOTE_SETTING, "Power curves", "%s",
                own->cluster.curve ? own->cluster.curve : "linear");
    if (!isnan(setup->deadline))
        report_note(report, NOTE_SETTING, "Deadline", "%s", units_duration(setup->deadline).text);
    if (!isnan(own->price))
        report_note(report, NOTE_SETTING, "Price", "%g a kWh", own->price);
    if (!isnan(own->co2))
        report_note(report, NOTE_SETTING, "Emissions", "%g g of CO2 a kWh", own->co2);
}

int command_replay_place(char **argv, GError **error)
{
    g_auto(Own) own = {.price = NAN,
                       .co2 = NAN,
                       .setup.deadline = NAN,
                       .rows = g_array_new(false, false, sizeof(Row))};
    trace_options_init(&own.trace_options);
    cluster_options_init(&own.cluster);
    training_options_init(&own.training_options);
    rule_options_init(&own.rules);
    if (!begin(&own, argv, error))
        return 0;
    Study *study = &own.study;
    g_autofree Placing *placings = g_new0(Placing, own.trace->task_count);
    for (const Placer *const *placer = placers; *placer; placer++)
        if (!own.named || own.named == *placer)
            try_placer(&own, *placer, placings);
    count_energy(&own);
    const Row *first = (const Row *)own.rows->data, *main = first;
    while (!main->verdict.name && main + 1 < first + own.rows->len)
        main++;
    tell_finding(&own, first, main);
    draw(&own, first, main);
    note_settings(&own);
    trace_report(own.trace, study->report);
    report_number(study->report, "nodes", "Nodes", AS_COUNT, own.nodes->len);
    report_number(study->report, "period", "Period", AS_SECONDS, period_of(&own));
    report_number(study->report, "idle_watts", NULL, AS_NUMBER, placing_idle_watts(&own.setup));
    report_table(study->report, "policies", columns, 0);
    report_caption(study->report,
                   "Energy is in kWh, if empty nodes stay on and if they are turned off:");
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
