/* Followed processes as the scheduler counts them. */

#include <math.h>

#include "core/cpu/empirical.h"
#include "drivers/watch/followed.h"
#include "drivers/watch/process_eta.h"
#include "drivers/watch/scan.h"
#include "drivers/watch/watch.h"
#include "io/host/niced.h"

/* Scanning for the queue waits this many times as long as it took. */
#define THRIFT 200
/* Neither scans nor forecasts come more often than the queue's shortest step. */
#define LEAST_SECONDS FORECAST_SHORTEST_STEP

static Forecast forecast_of(const ProcessEta *eta, double step)
{
    const FollowedProcess *followed = eta->followed;
    const Run *own = &followed->running.so_far.run;
    WatchedRuns runs = process_history_like(followed->watch->history, &followed->running.so_far);
    SimilarRuns similar_runs[MATCH_LEVELS] = {0};
    for (MatchLevel level = 0; level < MATCH_LEVELS; level++)
        for (size_t i = 0; i < runs.count && similar_runs[level].count < MOST_SIMILAR_RUNS; i++)
            if (runs.at[i].run.signature.key[level] == own->signature.key[level])
                similar_runs[level].runs[similar_runs[level].count++] = &runs.at[i].run;
    Forecast forecast = empirical_forecast(
        &followed->window, &(UsageEvidence){own, similar_runs, .step = step, .ignores_ends = true});
    for (size_t horizon = 1; horizon < FORECAST_HORIZONS && !isnan(eta->seconds.middle); horizon++)
        forecast.cores[horizon] = mixture_or_zero(
            forecast.cores[horizon], spread_up_to(eta->seconds, (double)horizon * step));
    return forecast;
}

static void add_neighbour(GArray *neighbours, const ProcessEta *eta, double step)
{
    const FollowedProcess *followed = eta->followed;
    /* A forecast is of a whole tree, so one with followed processes below it would count twice. */
    if (followed->job || followed->is_brim || followed->worker || eta->activity == ACTIVITY_STOPPED)
        return;
    Neighbour neighbour = {followed->process.pid, .demand = followed->latest.direct_demand,
                           .seconds = eta->seconds};
    g_strlcpy(neighbour.name, followed->process.name, sizeof neighbour.name);
    neighbour.forecast = forecast_of(eta, step);
    double most = 0;
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++)
        most = fmax(most, mixture_mean(&neighbour.forecast.cores[horizon]));
    /* A shell that has run a few short commands is not about to run more. */
    bool has_grounds = followed_is_busy(followed) || neighbour.forecast.basis == BASIS_LIKE_JOBS;
    if (process_is_niced(&followed->process))
        return;
    if (has_grounds && most >= followed->watch->rules.min_use &&
        !sched_getaffinity(neighbour.pid, sizeof neighbour.cpus, &neighbour.cpus))
        g_array_append_val(neighbours, neighbour);
}

bool watch_update_neighbours(Watch *watch, double step, double now, GArray *neighbours)
{
    double period =
        fmin(fmax(fmax(step / 4, LEAST_SECONDS), THRIFT * watch->scan_cost), watch->rules.interval);
    if (watch->rules.watching && (!watch->census || now >= watch->census->time + period))
        scan_take(watch, now, false, NULL, 0);
    if (!watch->has_changed && step == watch->step && now < watch->neighbours_at + LEAST_SECONDS)
        return false;
    watch->has_changed = false;
    watch->neighbours_at = now;
    watch->step = step;
    g_array_set_size(neighbours, 0);
    double free_core;
    g_autoptr(GArray) etas =
        watch->rules.watching ? process_etas(watch, ETA_BRIM, now, &free_core) : NULL;
    for (guint i = 0; etas && i < etas->len; i++)
        add_neighbour(neighbours, &g_array_index(etas, ProcessEta, i), step);
    return true;
}
