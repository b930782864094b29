#include <math.h>

#include "apps/cli/commands.h"
#include "apps/cli/study/charts.h"
#include "apps/cli/study/risk_verdict.h"
#include "apps/cli/study/rule_options.h"
#include "apps/cli/study/training_options.h"
#include "base/units.h"
#include "drivers/replay/admitting.h"
#include "drivers/replay/policies.h"
#include "io/formats/csv_out.h"
#include "io/formats/draft.h"

typedef struct {
    const char *policy;
    const char *knob;
    double setting;
    char shown[48];
    const char *shown_setting;
    double overload_over_risk;
    RiskVerdict verdict;
    AdmitScore score;
} Row;

static const Column columns[] = {
    COLUMN(Row, policy, "POLICY", TEXT),
    {"label", "SETTING", AS_TEXT, offsetof(Row, shown_setting)},
    COLUMN(Row, knob, NULL, TEXT),
    COLUMN(Row, setting, NULL, NUMBER),
    SCORE_COLUMN(Row, "utilization", utilization, "BUSY", SHARE),
    SCORE_COLUMN(Row, "overload", overload, "OVERLOAD", SHARE),
    COLUMN(Row, overload_over_risk, NULL, NUMBER),
    SCORE_COLUMN(Row, "mean_excess", mean_excess, "MEAN EXCESS", SHARE),
    SCORE_COLUMN(Row, "paused", paused, NULL, SHARE),
    RISK_VERDICT_COLUMNS(Row),
    SCORE_COLUMN(Row, "steps", steps, NULL, COUNT),
    SCORE_COLUMN(Row, "overloaded_steps", overloads.overloaded, NULL, COUNT),
    SCORE_COLUMN(Row, "worst_excess", worst_excess, NULL, SHARE),
    SCORE_COLUMN(Row, "longest_overload", longest_overload, NULL, SECONDS),
    {0},
};

/* From careful to bold. */
static const struct {
    const char *name;
    size_t count;
    double sweep[8];
} knobs[] = {
    [KNOB_NONE] = {NULL, 1, {NAN}},
    [KNOB_PHI] = {"phi", 8, {0.9, 0.8, 0.7, 0.6, 0.5, 0.3, 0.2, 0.1}},
    [KNOB_PERCENTILE] = {"percentile", 4, {100, 99, 90, 50}},
    [KNOB_SIGMAS] = {"sigmas", 8, {8, 6, 5, 4, 3, 2, 1, 0}},
    [KNOB_RISK] = {"risk", 6, {1e-5, 1e-4, 1e-3, 1e-2, 3e-2, 1e-1}},
};

typedef struct {
    Study study;
    TraceOptions trace_options;
    TrainingOptions training_options;
    RuleOptions rules;
    gboolean sweeps;
    gboolean may_pause;
    char *pauses_path;
    GArray *pauses;
    double cores;
    const Policy *named;
    Trace *trace;
    size_t *starts;
    GPtrArray *rows;
} Own;

static void own_clear(Own *own)
{
    study_clear(&own->study);
    trace_options_clear(&own->trace_options);
    training_options_clear(&own->training_options);
    rule_options_clear(&own->rules);
    trace_destroy(own->trace);
    g_free(own->starts);
    g_free(own->pauses_path);
    g_array_unref(own->pauses);
    g_ptr_array_unref(own->rows);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Own, own_clear)

static bool begin(Own *own, char **argv, GError **error)
{
    Study *study = &own->study;
    g_autofree char *name = NULL, *cores = NULL;
    const GOptionEntry entries[] = {
        OPTION_VALUE("cores", &cores, "N", "of the host"),
        OPTION_VALUE("policy", &name, "NAME",
                     "request, borg, percentile, nsigma, max, ratio, verin or brim"),
        OPTION_FLAG("sweep", 0, &own->sweeps, "try each policy from careful to bold"),
        OPTION_FLAG("pause", 0, &own->may_pause,
                    "let brim pause the youngest tasks while they do not fit"),
        OPTION_VALUE("pauses", &own->pauses_path, "FILE",
                     "write when each was paused: task,from,to"),
        {0},
    };
    const Usage usage = {
        "replay admit --cores N [OPTION...] TRACE...",
        "Run a trace's tasks, in order, on one simulated host, and start the next whenever\n"
        "the policy agrees. Overload is the share of steps with more demand than cores.",
        {entries, own->rules.entries, own->training_options.entries, own->trace_options.entries},
        false};
    if (!study_begin(study, &usage, glossary_admit, argv, error))
        return false;
    own->named = options_pick("policy", name, policies, error);
    if (*error || !study_check_out(study, "policy", name, error) ||
        !options_value("cores", cores, units_parse_cores, &own->cores, error) ||
        !rule_options_parse(&own->rules, study->out, error))
        return false;
    if (!(own->cores > 0))
        return error_set(error, ERROR_USAGE, "say how big the host is, such as with --cores 64");
    if (own->sweeps && study->out)
        return error_set(error, ERROR_USAGE, "--out is for one replay, and --sweep makes many");
    if (own->may_pause && own->named && own->named != &policy_brim)
        return error_set(error, ERROR_USAGE, "only the policy brim can --pause");
    if (own->pauses_path && !(own->may_pause && study->out))
        return error_set(error, ERROR_USAGE, "--pauses goes with --pause and --out");
    const char *pauses = own->pauses_path;
    if (pauses &&
        (draft_is_same(pauses, study->out) || (study->html && draft_is_same(pauses, study->html))))
        return error_set(error, ERROR_USAGE, "--pauses needs a file of its own");
    if (pauses && !draft_check(pauses, study->paths, error))
        return false;
    own->trace = trace_options_read(&own->trace_options, study->paths, 0, study, error);
    if (own->trace && admitting_least_steps(own->trace, own->cores) > ADMITTING_MOST_STEPS)
        return error_set(error, ERROR_USAGE,
                         "on %s the trace would take over the limit of %s steps; give more --cores",
                         units_named_cores(own->cores).text,
                         units_count(ADMITTING_MOST_STEPS).text);
    return own->trace && training_options_read(&own->training_options, own->trace,
                                               &own->trace_options, study, error);
}

static void replay(Own *own, const Policy *policy, PolicySetup setup)
{
    Row *row = g_new(Row, 1);
    *row =
        (Row){policy->name,
              knobs[policy->knob].name,
              policy->knob ? *policy_knob(&setup, policy->knob) : NAN,
              .shown_setting = row->shown,
              .overload_over_risk = NAN,
              .score = admitting_replay(own->trace, &own->training_options.series, policy, &setup,
                                        own->starts, own->pauses_path ? own->pauses : NULL)};
    if (policy->knob == KNOB_RISK) {
        g_snprintf(row->shown, sizeof row->shown, "risk %s", units_share(setup.risk).text);
        row->overload_over_risk = row->score.overload / setup.risk;
    } else if (policy->knob == KNOB_PHI) {
        g_snprintf(row->shown, sizeof row->shown, "%s of requests", units_share(row->setting).text);
    } else if (policy->knob == KNOB_SIGMAS) {
        g_snprintf(row->shown, sizeof row->shown, "%g deviation%s", row->setting,
                   row->setting == 1 ? "" : "s");
    } else if (policy->knob) {
        g_snprintf(row->shown, sizeof row->shown, "%s %g", row->knob, row->setting);
    }
    /* Where all tasks start at once, the policy has made a single bet, however it turned out. */
    Overloads overloads = row->score.steps > 1 ? row->score.overloads : (Overloads){.trials = 1};
    double step = own->trace->step;
    row->verdict = risk_verdict(policy->knob == KNOB_RISK ? setup.risk : NAN, overloads,
                                (Exposure){row->score.steps * step, step, 0, RISK_TEST_USUAL_RUN});
    g_ptr_array_add(own->rows, row);
}

/* The finding is about the configured risk, so that takes the place of the next one up. */
static void fill_sweep(double *sweep, const Policy *policy, double risk)
{
    memcpy(sweep, knobs[policy->knob].sweep, sizeof knobs->sweep);
    size_t at = 0;
    while (at + 1 < knobs[KNOB_RISK].count && sweep[at] < risk)
        at++;
    if (policy->knob == KNOB_RISK)
        sweep[at] = risk;
}

static void try_policy(Own *own, const Policy *policy)
{
    g_autoptr(UsageLearner) trained =
        policy->method ? training_options_usage_learner(&own->training_options,
                                                        method_named(policy->method, NULL), true)
                       : NULL;
    bool is_listed = policy->knob == KNOB_RISK && (!own->sweeps || own->rules.has_risk_flag);
    double sweep[G_N_ELEMENTS(knobs->sweep)];
    fill_sweep(sweep, policy, own->rules.risks[0]);
    const double *settings = is_listed ? own->rules.risks : sweep;
    size_t count = is_listed ? own->rules.risk_count : own->sweeps ? knobs[policy->knob].count : 1;
    for (size_t i = 0; i < count; i++) {
        g_autoptr(UsageLearner) learner = trained ? usage_learner_copy(trained) : NULL;
        PolicySetup setup = {own->cores,
                             NAN,
                             rule_options_rules(&own->rules, own->trace->step),
                             learner,
                             own->training_options.seed,
                             own->may_pause && policy == &policy_brim};
        if (policy->knob && (is_listed || own->sweeps))
            *policy_knob(&setup, policy->knob) = settings[i];
        replay(own, policy, setup);
    }
}

/* How busy the host is when it goes by requests, as most schedulers do. */
static double usual_utilization(const Own *own)
{
    const Row *first = own->rows->pdata[0];
    if (!own->named || own->named == policies[0])
        return first->score.utilization;
    PolicySetup setup = {own->cores, NAN, rule_options_rules(&own->rules, own->trace->step),
                         .learner = NULL};
    return admitting_replay(own->trace, &own->training_options.series, policies[0], &setup, NULL,
                            NULL)
        .utilization;
}

static void tell_result(const Own *own, const Row *main)
{
    double busy = main->score.utilization, usual = usual_utilization(own);
    bool is_compared = !g_str_equal(main->policy, "request") && usual > 0;
    g_autofree char *gain =
        is_compared ? g_strdup_printf("gets %s %s work out of the host than request does",
                                      units_share(fabs(busy / usual - 1)).text,
                                      busy < usual ? "less" : "more")
                    : g_strdup_printf("keeps %s of the host busy", units_share(busy).text);
    g_autofree char *result = g_strdup_printf("%s%s%s %s, with overload in %s of steps",
                                              main->policy, main->knob ? " at " : "", main->shown,
                                              gain, units_share(main->score.overload).text);
    risk_verdict_tell(&main->verdict, result, "steps", own->study.report);
    if (is_compared)
        report_finding(own->study.report,
                       "%s keeps %s of the host busy, and request, which starts a task when the "
                       "requests fit, keeps %s.",
                       main->policy, units_share(busy).text, units_share(usual).text);
}

/* Returns the row that it is about. */
static const Row *tell_finding(const Own *own)
{
    const Row *main = own->rows->pdata[0], *rival = NULL;
    for (guint i = 0; i < own->rows->len; i++) {
        const Row *row = own->rows->pdata[i];
        main = row->verdict.name && row->setting == own->rules.risks[0] ? row : main;
        if (!row->verdict.name && row->score.overload <= own->rules.risks[0] &&
            (!rival || row->score.utilization > rival->score.utilization))
            rival = row;
    }
    Report *report = own->study.report;
    bool is_broken = main->verdict.test.outcome == RISK_BROKEN;
    /* Overloads count for a day past the last start, which here outweighs all before it. */
    bool is_tiny = main->score.steps == 1 || main->score.overload > 1;
    if (is_tiny) {
        if (is_broken)
            risk_verdict_tell(&main->verdict, NULL, "steps", report);
        report_finding(report,
                       "The trace has too few tasks to judge a host of this size. Under %s the "
                       "last one starts in step %s; give a longer trace, or fewer --cores.",
                       main->policy, units_count(main->score.steps - 1).text);
        if (!is_broken)
            risk_verdict_tell(&main->verdict, NULL, "steps", report);
        return main;
    }
    tell_result(own, main);
    if (main->score.overload > 0)
        report_finding(
            report,
            "The longest overload lasts %s, and the deepest asks for %s more than there is.",
            units_duration(main->score.longest_overload).text,
            units_share(main->score.worst_excess).text);
    if (main->score.paused > 0)
        report_finding(report, "Tasks spend %s of their steps paused.",
                       units_share(main->score.paused).text);
    if (rival && main->verdict.name)
        report_finding(
            report,
            "Of the rules of thumb that stay within that risk, %s%s%s does best, with %s busy.",
            rival->policy, rival->knob ? " at " : "", rival->shown,
            units_share(rival->score.utilization).text);
    return main;
}

static void draw(const Own *own, const Row *main)
{
    Report *report = own->study.report;
    const Row *const *rows = (const Row *const *)own->rows->pdata;
    charts_begin_time(
        report, "Load against capacity",
        "Each line ends when its last task starts. The shade reaches up to the busiest step.",
        "Cores demanded");
    charts_add_time_series(report, main->policy, &main->score.demand, own->trace->step, true);
    if (!own->named)
        charts_add_time_series(report, rows[0]->policy, &rows[0]->score.demand, own->trace->step,
                               true);
    chart_level(report, "capacity", NAN, own->cores);
    chart_begin(report, "Busy against overload", "Higher and further left is better.",
                (Axis){"Overload", AS_SHARE, true}, (Axis){"Busy", AS_SHARE, false});
    for (guint i = 0; i < own->rows->len; i++)
        charts_add_point(report, rows[i]->policy, rows[i]->score.overload,
                         rows[i]->score.utilization, rows[i]->shown);
    chart_level(report, "stated risk", own->rules.risks[0], NAN);
    charts_begin_calibration(report, "Overload");
    for (guint i = 0; i < own->rows->len; i++)
        if (rows[i]->verdict.name)
            charts_add_point(report, rows[i]->policy, rows[i]->setting, rows[i]->score.overload,
                             NULL);
}

static bool write_pauses(const Own *own, GError **error)
{
    g_autoptr(Draft) draft = draft_open(own->pauses_path, error);
    if (!draft)
        return false;
    fputs("task,from,to\n", draft_file(draft));
    for (guint i = 0; i < own->pauses->len; i++) {
        const Pause *pause = &g_array_index(own->pauses, Pause, i);
        csv_out_text(draft_file(draft), own->trace->tasks[pause->task].id);
        fprintf(draft_file(draft), ",%zu,%zu\n", pause->from, pause->to);
    }
    return draft_finish(draft, error);
}

int command_replay_admit(char **argv, GError **error)
{
    g_auto(Own) own = {.rows = g_ptr_array_new_with_free_func(g_free),
                       .pauses = g_array_new(false, false, sizeof(Pause))};
    trace_options_init(&own.trace_options);
    training_options_init(&own.training_options);
    rule_options_init(&own.rules);
    if (!begin(&own, argv, error))
        return 0;
    Study *study = &own.study;
    own.starts = g_new0(size_t, own.trace->task_count);
    for (const Policy *const *policy = policies; *policy; policy++)
        if (!own.named || own.named == *policy)
            try_policy(&own, *policy);
    draw(&own, tell_finding(&own));
    PeakRules rules = rule_options_rules(&own.rules, own.trace->step);
    rule_options_note(&own.rules, own.sweeps ? NULL : &rules, study->report);
    trace_report(own.trace, study->report);
    report_number(study->report, "cores", "Cores", AS_NUMBER, own.cores);
    report_table(study->report, "policies", columns, 0);
    for (guint i = 0; i < own.rows->len; i++)
        study_add_row(study, columns, own.rows->pdata[i], own.rows->len == 1);
    FILE *out = study_out(study, "task,step", error);
    for (size_t i = 0; out && i < own.trace->task_count; i++) {
        csv_out_text(out, own.trace->tasks[i].id);
        fprintf(out, ",%zu\n", own.starts[i]);
    }
    if (!*error && own.pauses_path)
        write_pauses(&own, error);
    study_finish(study, error);
    return 0;
}
