#include "drivers/replay/peaks.h"

#include <math.h>

#include "core/risk/peak_model.h"
#include "drivers/replay/peak_oracle.h"

const PeakPredictor peak_predictors[] = {
    {"oracle", NULL, false, false},
    {"borg", peak_borg, false, false},
    {"percentile", peak_percentile, false, true},
    {"nsigma", peak_nsigma, false, true},
    {"max", peak_max, false, true},
    {"brim", NULL, true, true},
    {0},
};

/* An outcome that the predictor may learn once its horizon has passed. */
typedef struct {
    size_t step;
    PeakBasis basis;
    double peak;
} Outcome;

typedef struct {
    const Trace *trace;
    const PeakRules *rules;
    size_t horizon;
    size_t history;
    PeakScore *scores;
    size_t count;
    GArray *decisions;
    double *units;         /* by score */
    UsageHistory **usages; /* by task */
    PeakOracle *oracle;
    GQueue outcomes;
    bool learns;
    PeakModel model;
    double scored_steps;
    double warming_cores;  /* summed over the scored steps */
    GPtrArray *violations; /* a RunCounter for each score */
} Scoring;

/* Returns whether use passed the prediction. */
static bool judge(const Scoring *scoring, PeakScore *score, PeakDecision decision, size_t top,
                  double requests)
{
    const double *future = scoring->oracle->future;
    double shortfall = future[top] - decision.peak;
    score->points++;
    pairs_add(&score->pairs, decision.peak, future[top]);
    score->savings += 1 - decision.peak / requests;
    score->requested_cores += requests;
    score->freed_cores += requests - decision.peak;
    if (shortfall <= PEAK_ROUNDING)
        return false;
    score->severity += shortfall / future[top];
    if (shortfall <= score->worst.cores)
        return true;
    size_t first = top, last = top;
    while (first && future[first - 1] > decision.peak + PEAK_ROUNDING)
        first--;
    while (last + 1 < scoring->horizon && future[last + 1] > decision.peak + PEAK_ROUNDING)
        last++;
    double step = scoring->trace->step;
    score->worst = (Shortfall){decision.machine, decision.time + step * (double)(top + 1),
                               shortfall, decision.peak > 0 ? shortfall / decision.peak : NAN,
                               step * (double)(last - first + 1)};
    return true;
}

static void open_step(Scoring *scoring, size_t step)
{
    for (const Outcome *outcome; (outcome = g_queue_peek_head(&scoring->outcomes)) &&
                                 outcome->step + scoring->horizon < step;) {
        peak_model_learn(&scoring->model, outcome->basis, outcome->peak,
                         1 / (double)scoring->horizon);
        g_free(g_queue_pop_head(&scoring->outcomes));
    }
    for (size_t i = 0; i < scoring->count; i++)
        if (scoring->scores[i].predictor->takes_risk)
            scoring->units[i] = peak_model_units(&scoring->model, scoring->scores[i].risk);
    scoring->scored_steps += peak_oracle_scores(scoring->oracle, step);
}

static const UsageHistory *record_use(const Scoring *scoring, const Presence *presence)
{
    const Trace *trace = scoring->trace;
    UsageHistory **usage = &scoring->usages[presence->moment.task];
    size_t row = presence->moment.row;
    size_t absent = *usage ? presence->step - trace_step_of(trace, row - 1) - 1 : 0;
    *usage = usage_history_add(*usage ? *usage : usage_history_new(0), absent, trace->cpu[row],
                               scoring->history);
    (*usage)->request = trace->request[row];
    return *usage;
}

static void score_machine(Scoring *scoring, const Presence *from, const Presence *to)
{
    const Trace *trace = scoring->trace;
    g_autofree const UsageHistory **present = g_new(const UsageHistory *, (size_t)(to - from));
    UsageHistories usages = {present, 0};
    double used = 0;
    for (const Presence *at = from; at < to; at++) {
        present[usages.count++] = record_use(scoring, at);
        used += trace->cpu[at->moment.row];
        peak_model_observe(&scoring->model, trace->cpu[at->moment.row],
                           trace->request[at->moment.row]);
    }
    double requests = peak_requests(usages, scoring->rules);
    if (peak_oracle_scores(scoring->oracle, from->step))
        scoring->warming_cores += usage_histories_requests(usages, scoring->rules->warm_up);
    size_t top = peak_oracle_look(scoring->oracle, from, to);
    Outcome outcome = {.step = from->step, .peak = scoring->oracle->future[top]};
    if (scoring->learns)
        outcome.basis = peak_model_basis(usages, scoring->rules->warm_up, scoring->history);
    /* The first horizon has too little history to be typical, so it is not learned from. */
    if (scoring->learns && from->step >= scoring->horizon)
        g_queue_push_tail(&scoring->outcomes, g_memdup2(&outcome, sizeof outcome));
    for (size_t i = 0; i < scoring->count; i++) {
        PeakScore *score = &scoring->scores[i];
        const PeakPredictor *predictor = score->predictor;
        PeakDecision decision = {
            trace->machines->pdata[from->machine], trace->time[to[-1].moment.row],
            predictor->rule ? predictor->rule(usages, scoring->rules)
            : predictor->takes_risk
                ? peak_model_predict(&scoring->model, outcome.basis, scoring->units[i])
                : outcome.peak};
        if (!i && scoring->decisions)
            g_array_append_val(scoring->decisions, decision);
        if (peak_oracle_scores(scoring->oracle, from->step) &&
            judge(scoring, score, decision, top, requests))
            run_counter_add(scoring->violations->pdata[i], from->machine, from->step);
        time_series_add(&score->used, from->step, used);
        time_series_add(&score->predicted, from->step, decision.peak);
        time_series_add(&score->requested, from->step, requests);
    }
    for (const Presence *at = from; at < to; at++) {
        const TraceTask *task = &trace->tasks[at->moment.task];
        if (trace_step_of(trace, task->first + task->rows - 1) == at->step)
            g_clear_pointer(&scoring->usages[at->moment.task], g_free);
    }
}

void peaks_score(const Trace *trace, const PeakRules *rules, size_t horizon, PeakScore *scores,
                 size_t count, GArray *decisions)
{
    g_autoptr(PeakOracle) oracle = peak_oracle_new(trace, horizon);
    g_autofree double *units = g_new0(double, count);
    g_autofree UsageHistory **usages = g_new0(UsageHistory *, trace->task_count);
    g_autoptr(GPtrArray) violations =
        g_ptr_array_new_with_free_func((GDestroyNotify)run_counter_destroy);
    Scoring scoring = {
        trace, rules,  horizon,          rules->history,          scores, count, decisions,
        units, usages, .oracle = oracle, .violations = violations};
    for (size_t i = 0; i < count; i++) {
        scoring.learns |= scores[i].predictor->takes_risk;
        g_ptr_array_add(violations, run_counter_new(trace->machines->len, scores[i].risk));
    }
    if (scoring.learns)
        scoring.history = MAX(rules->history, (size_t)(PEAK_MODEL_HISTORY_SECONDS / trace->step));
    const Presence *first = oracle->first, *end = oracle->end;
    for (const Presence *from = first, *to; from < end; from = to) {
        if (from == first || from->step > from[-1].step)
            open_step(&scoring, from->step);
        to = peak_oracle_group_end(oracle, from);
        score_machine(&scoring, from, to);
    }
    g_queue_clear_full(&scoring.outcomes, g_free);
    for (PeakScore *score = scores; score < scores + count; score++) {
        double points = score->points > 0 ? score->points : NAN;
        score->violations = run_counter_totals(violations->pdata[score - scores], score->points);
        score->violation_rate = score->violations.overloaded / points;
        score->machines = points / scoring.scored_steps;
        score->warming_share =
            score->predictor->warms_up ? scoring.warming_cores / score->requested_cores : 0;
        score->severity /= points;
        score->savings /= points;
        score->requested_cores /= score->points > 0 ? scoring.scored_steps : NAN;
        score->freed_cores /= score->points > 0 ? scoring.scored_steps : NAN;
        if (!score->worst.machine)
            score->worst = (Shortfall){NULL, NAN, NAN, NAN, NAN};
    }
}

double peaks_of_series(const Trace *trace, const char *name)
{
    const float *series = trace_series(trace, name);
    if (!series)
        return NAN;
    g_autoptr(PeakOracle) oracle = peak_oracle_new(trace, 1);
    g_autofree double *peaks = g_new0(double, trace->machines->len);
    double total = 0;
    for (const Presence *from = oracle->first, *to; from < oracle->end; from = to) {
        double sum = 0;
        to = peak_oracle_group_end(oracle, from);
        for (const Presence *at = from; at < to; at++)
            sum += fmax(series[at->moment.row], 0);
        total += fmax(0, sum - peaks[from->machine]);
        peaks[from->machine] = fmax(peaks[from->machine], sum);
    }
    return total > 0 ? total : NAN;
}
