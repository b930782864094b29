#include "drivers/replay/peaks.h"

#include <math.h>

#include "base/order.h"
#include "core/risk/peak_model.h"

/* A shortfall below this many cores is a rounding error, and no violation. */
#define ROUNDING 1e-9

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
    double *future;        /* the summed use in each step of the horizon */
    GQueue outcomes;
    bool learns;
    PeakModel model;
    double scored_steps;
    double warming_cores;  /* summed over the scored steps */
    GPtrArray *violations; /* a RunCounter for each score */
} Scoring;

/* If a task has several rows in one step, only the first counts. */
static bool is_first_in_step(const Trace *trace, const TraceTask *task, size_t row)
{
    return row == task->first || trace_step_of(trace, row) > trace_step_of(trace, row - 1);
}

typedef struct {
    Moment moment;
    uint32_t machine;
    size_t step;
} Presence;

static int compare_presences(const void *a, const void *b)
{
    const Presence *first = a, *second = b;
    if (first->step != second->step)
        return first->step < second->step ? -1 : 1;
    return compare_numbers((double)first->machine, (double)second->machine);
}

/* Lists the rows that count, by step and then by machine. If steps is not NULL, it gets the step of
 * each such row, and keeps 0 for the others. */
static GArray *list_presences(const Trace *trace, size_t *steps)
{
    g_autofree Moment *moments = trace_moments(trace);
    GArray *presences = g_array_sized_new(false, false, sizeof(Presence), (guint)trace->row_count);
    for (const Moment *moment = moments; moment < moments + trace->row_count; moment++) {
        const TraceTask *task = &trace->tasks[moment->task];
        if (!is_first_in_step(trace, task, moment->row))
            continue;
        Presence presence = {*moment, (uint32_t)task->machine, trace_step_of(trace, moment->row)};
        g_array_append_val(presences, presence);
        if (steps)
            steps[moment->row] = presence.step;
    }
    g_array_sort(presences, compare_presences);
    return presences;
}

static const Presence *end_of_group(const Presence *from, const Presence *end)
{
    const Presence *to = from;
    while (to < end && !compare_presences(from, to))
        to++;
    return to;
}

/* Sums the future use of these tasks in each step of the horizon. Returns the peak's index. */
static size_t sum_future(const Scoring *scoring, const size_t *steps, const Presence *from,
                         const Presence *to)
{
    const Trace *trace = scoring->trace;
    memset(scoring->future, 0, scoring->horizon * sizeof *scoring->future);
    for (const Presence *at = from; at < to; at++) {
        const TraceTask *task = &trace->tasks[at->moment.task];
        for (size_t row = at->moment.row + 1;
             row < task->first + task->rows && steps[row] <= at->step + scoring->horizon; row++)
            if (steps[row])
                scoring->future[steps[row] - at->step - 1] += trace->cpu[row];
    }
    size_t top = 0;
    for (size_t i = 0; i < scoring->horizon; i++)
        top = scoring->future[i] > scoring->future[top] ? i : top;
    return top;
}

/* Returns whether use passed the prediction. */
static bool judge(const Scoring *scoring, PeakScore *score, PeakDecision decision, size_t top,
                  double requests)
{
    const double *future = scoring->future;
    double shortfall = future[top] - decision.peak;
    score->points++;
    pairs_add(&score->pairs, decision.peak, future[top]);
    score->savings += 1 - decision.peak / requests;
    score->requested_cores += requests;
    score->freed_cores += requests - decision.peak;
    if (shortfall <= ROUNDING)
        return false;
    score->severity += shortfall / future[top];
    if (shortfall <= score->worst.cores)
        return true;
    size_t first = top, last = top;
    while (first && future[first - 1] > decision.peak + ROUNDING)
        first--;
    while (last + 1 < scoring->horizon && future[last + 1] > decision.peak + ROUNDING)
        last++;
    double step = scoring->trace->step;
    score->worst = (Shortfall){decision.machine, decision.time + step * (double)(top + 1),
                               shortfall, decision.peak > 0 ? shortfall / decision.peak : NAN,
                               step * (double)(last - first + 1)};
    return true;
}

static bool is_scored(const Scoring *scoring, size_t step)
{
    const Trace *trace = scoring->trace;
    return step >= scoring->horizon &&
           (double)(step + scoring->horizon) <= round((trace->end - trace->start) / trace->step);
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
    scoring->scored_steps += is_scored(scoring, step);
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

static void score_machine(Scoring *scoring, const size_t *steps, const Presence *from,
                          const Presence *to)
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
    if (is_scored(scoring, from->step))
        scoring->warming_cores += usage_histories_requests(usages, scoring->rules->warm_up);
    size_t top = sum_future(scoring, steps, from, to);
    Outcome outcome = {.step = from->step, .peak = scoring->future[top]};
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
        if (is_scored(scoring, from->step) && judge(scoring, score, decision, top, requests))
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
    g_autofree size_t *steps = g_new0(size_t, trace->row_count);
    g_autofree double *units = g_new0(double, count), *future = g_new0(double, horizon);
    g_autofree UsageHistory **usages = g_new0(UsageHistory *, trace->task_count);
    g_autoptr(GArray) presences = list_presences(trace, steps);
    g_autoptr(GPtrArray) violations =
        g_ptr_array_new_with_free_func((GDestroyNotify)run_counter_destroy);
    Scoring scoring = {
        trace, rules,  horizon,          rules->history,          scores, count, decisions,
        units, usages, .future = future, .violations = violations};
    for (size_t i = 0; i < count; i++) {
        scoring.learns |= scores[i].predictor->takes_risk;
        g_ptr_array_add(violations, run_counter_new(trace->machines->len, scores[i].risk));
    }
    if (scoring.learns)
        scoring.history = MAX(rules->history, (size_t)(PEAK_MODEL_HISTORY_SECONDS / trace->step));
    const Presence *first = (const Presence *)presences->data, *end = first + presences->len;
    for (const Presence *from = first, *to; from < end; from = to) {
        if (from == first || from->step > from[-1].step)
            open_step(&scoring, from->step);
        to = end_of_group(from, end);
        score_machine(&scoring, steps, from, to);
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
    g_autoptr(GArray) presences = list_presences(trace, NULL);
    g_autofree double *peaks = g_new0(double, trace->machines->len);
    const Presence *end = (const Presence *)presences->data + presences->len;
    double total = 0;
    for (const Presence *from = (const Presence *)presences->data, *to; from < end; from = to) {
        double sum = 0;
        to = end_of_group(from, end);
        for (const Presence *at = from; at < to; at++)
            sum += fmax(series[at->moment.row], 0);
        total += fmax(0, sum - peaks[from->machine]);
        peaks[from->machine] = fmax(peaks[from->machine], sum);
    }
    return total > 0 ? total : NAN;
}
