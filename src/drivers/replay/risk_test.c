#include "drivers/replay/risk_test.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

/* The rule of three: if three runs are expected, the chance of seeing none is 5%. */
#define LEAST_ALLOWED_RUNS 3
/* The conventional level of a one-sided test. */
#define SIGNIFICANCE 0.05
/* The pauses within a run may add up to this many steps, or to 1 / risk if that is less. A
 * judgement: without a bound, overloads that recur every hour would be a single run. */
#define LONGEST_PAUSES 50
/* The amount of data that a verdict would need is found to within this factor. */
#define GROWTH 1.05

typedef struct {
    size_t first_step;
    size_t steps; /* that were overloaded; 0 before the machine's first */
    guint run;
} OpenRun;

struct RunCounter {
    double longest_pauses;
    OpenRun *open; /* by machine */
    GArray *sizes; /* double: the overloaded trials of each run */
    size_t latest_start;
};

RunCounter *run_counter_new(size_t machines, double risk)
{
    RunCounter *counter = g_new(RunCounter, 1);
    *counter = (RunCounter){fmin(1 / risk, LONGEST_PAUSES), g_new0(OpenRun, machines),
                            .sizes = g_array_new(false, true, sizeof(double))};
    return counter;
}

void run_counter_destroy(RunCounter *counter)
{
    if (!counter)
        return;
    g_free(counter->open);
    g_array_unref(counter->sizes);
    g_free(counter);
}

void run_counter_add(RunCounter *counter, size_t machine, size_t step)
{
    OpenRun *open = &counter->open[machine];
    GArray *sizes = counter->sizes;
    if (!open->steps || (double)(step - open->first_step - open->steps) > counter->longest_pauses) {
        if (!sizes->len || step > counter->latest_start)
            g_array_set_size(sizes, sizes->len + 1);
        counter->latest_start = step;
        *open = (OpenRun){step, 0, sizes->len - 1};
    }
    open->steps++;
    g_array_index(sizes, double, open->run)++;
}

Overloads run_counter_totals(const RunCounter *counter, double trials)
{
    Overloads totals = {trials, .runs = counter->sizes->len};
    for (guint i = 0; i < counter->sizes->len; i++) {
        double size = g_array_index(counter->sizes, double, i);
        totals.overloaded += size;
        totals.squares += size * size;
    }
    return totals;
}

/* Runs are taken to begin at random, which makes the overloaded trials a weighted sum of Poisson
 * counts. That is close to one Poisson count, in units of the run in which the average overloaded
 * trial lies. scale multiplies the data. */
static bool is_significant(double risk, Overloads seen, double scale)
{
    double run = seen.squares / seen.overloaded, allowed = risk * seen.trials;
    return gsl_cdf_gamma_P(scale * allowed / run, scale * seen.overloaded / run, 1) < SIGNIFICANCE;
}

RiskTest risk_test(double risk, Overloads overloads, double usual_run)
{
    bool is_above = overloads.trials > 0 && overloads.overloaded > risk * overloads.trials;
    if (is_above && is_significant(risk, overloads, 1))
        return (RiskTest){RISK_BROKEN, NAN};
    /* Few runs, or none, say little about their length, so a usual one is counted with them. */
    double run = (overloads.squares + usual_run * usual_run) / (overloads.overloaded + usual_run);
    double least = ceil(LEAST_ALLOWED_RUNS * run / risk);
    bool is_short = overloads.trials < least;
    if (!is_above)
        return is_short ? (RiskTest){RISK_TOO_SHORT, least} : (RiskTest){RISK_KEPT, NAN};
    double scale = GROWTH;
    while (scale < 1e9 && !is_significant(risk, overloads, scale))
        scale *= GROWTH;
    return (RiskTest){is_short ? RISK_TOO_SHORT : RISK_CLOSE, ceil(scale * overloads.trials)};
}

const char *risk_outcome_name(RiskOutcome outcome)
{
    static const char *const names[] = {[RISK_KEPT] = "kept",
                                        [RISK_CLOSE] = "close",
                                        [RISK_BROKEN] = "broken",
                                        [RISK_TOO_SHORT] = "too short"};
    return names[outcome];
}
