#include "core/published/tanno.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

/* The paper's constants. Confidence is the chance of an error under TOLERANCE. A task runs at full
 * speed if it gets FULL_SPEED of an even share of the CPUs. */
#define TOLERANCE 0.1
#define FULL_SPEED 0.8
/* Relative differences below this are rounding errors. */
#define ROUNDING 1e-12

static double mean_of(const double *times, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += times[i];
    return count ? sum / (double)count : NAN;
}

size_t similar_cut(const double *times, size_t count)
{
    size_t best = count;
    double highest = ROUNDING * pow(mean_of(times, count), 2);
    for (size_t cut = 1; cut < count; cut++) {
        double gap = mean_of(times, cut) - mean_of(times + cut, count - cut);
        double variance = (double)(cut * (count - cut)) * gap * gap;
        if (variance > highest) {
            highest = variance;
            best = cut;
        }
    }
    return best;
}

SimilarEstimate similar_estimate(const double *times, size_t count)
{
    SimilarEstimate estimate = {.cpu_time = mean_of(times, count), .deviation = NAN, .runs = count};
    if (count < 2)
        return estimate;
    double n = (double)count, squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += pow(times[i] - estimate.cpu_time, 2);
    estimate.deviation = sqrt(squares / (n - 1));
    double t = TOLERANCE * estimate.cpu_time * sqrt(n) / estimate.deviation;
    estimate.confidence = t < 1 / ROUNDING ? 2 * gsl_cdf_tdist_P(t, n - 1) - 1 : 1;
    return estimate;
}

/* Over the process's latest samples, as a share of their memory. NAN if either has none. */
static double memory_error(const RunningProcess *process, const Watched *run)
{
    double error = 0, sum = 0;
    for (size_t i = 0; i < process->samples; i++) {
        MemoryPoint own = process->latest[i];
        error += fabs(own.bytes - memory_curve_at(&run->memory, own.cpu_time));
        sum += own.bytes;
    }
    return sum > 0 ? error / sum : NAN;
}

/* In order of rank, and of arrival among equals. */
typedef struct {
    double ranks[SIMILAR_CANDIDATES];
    double times[SIMILAR_CANDIDATES];
    size_t count;
} Shortlist;

static void shortlist_add(Shortlist *list, double rank, double time)
{
    size_t place = list->count;
    while (place && list->ranks[place - 1] > rank)
        place--;
    if (place == SIMILAR_CANDIDATES)
        return;
    list->count = MIN(list->count + 1, SIMILAR_CANDIDATES);
    for (size_t i = list->count - 1; i > place; i--) {
        list->ranks[i] = list->ranks[i - 1];
        list->times[i] = list->times[i - 1];
    }
    list->ranks[place] = rank;
    list->times[place] = time;
}

static SimilarEstimate predict_by(EtaPredictor method, const RunningProcess *process,
                                  WatchedRuns runs, double now)
{
    bool by_arguments = method == ETA_ARGS || method == ETA_MEM_ARGS;
    bool by_memory = method == ETA_MEM || method == ETA_MEM_ARGS;
    Shortlist list = {0};
    for (const Watched *run = runs.at; run < runs.at + runs.count; run++) {
        if (run->run.cpu_time <= process->so_far.run.cpu_time ||
            run->run.ended < now - SIMILAR_HISTORY_SECONDS ||
            (by_arguments && run->arguments != process->so_far.arguments))
            continue;
        double error = by_memory ? memory_error(process, run) : 0;
        if (error <= SIMILAR_MEMORY_ERROR)
            shortlist_add(&list, error, run->run.cpu_time);
    }
    SimilarEstimate estimate = similar_estimate(list.times, similar_cut(list.times, list.count));
    estimate.method = method;
    return estimate;
}

SimilarEstimate similar_predict(EtaPredictor method, const RunningProcess *process,
                                WatchedRuns runs, double now)
{
    if (method != ETA_SIMILAR)
        return predict_by(method, process, runs, now);
    SimilarEstimate best = predict_by(ETA_NORMAL, process, runs, now);
    /* A tie goes to the method that asks more of its runs. */
    for (method = ETA_ARGS; method <= ETA_MEM_ARGS; method++) {
        SimilarEstimate estimate = predict_by(method, process, runs, now);
        if (estimate.runs && estimate.confidence >= best.confidence)
            best = estimate;
    }
    return best;
}

static double tasks_of(const Competitor *competitor)
{
    return fmax(1, round(competitor->demand));
}

void similar_share_cores(Competitor *all, size_t count, double cores)
{
    double running = 0;
    for (size_t i = 0; i < count; i++)
        running += tasks_of(&all[i]);
    g_autofree Competitor *full = g_new(Competitor, count + 1);
    g_autofree size_t *places = g_new(size_t, count + 1);
    size_t full_count = 0;
    for (size_t i = 0; i < count; i++) {
        double tasks = tasks_of(&all[i]);
        all[i].seconds = all[i].use > 0 ? all[i].cpu_time / all[i].use : NAN;
        if (running > cores && all[i].use / tasks >= FULL_SPEED * cores / running) {
            places[full_count] = i;
            full[full_count++] = (Competitor){all[i].cpu_time, tasks, tasks, all[i].use, NAN};
        }
    }
    sharing_simulate(full, full_count, cores, 0);
    for (size_t i = 0; i < full_count; i++)
        all[places[i]].seconds = full[i].seconds;
}
