#include "drivers/watch/process_eta.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

#include "core/runtime/sharing.h"
#include "drivers/watch/followed.h"
#include "drivers/watch/host_load.h"
#include "io/host/clock.h"

/* A process that demands less is waiting. A judgement: its CPU time then does not show its
 * progress. */
#define WAITING_CORES 0.05
/* Confidence is the chance of an error under this share, as for Tanno, Sugaya and Aso. */
#define TOLERANCE 0.1
/* The 95% point of the error in log time that the machine adds. A judgement: its speed and its
 * other load vary by some percent. */
#define SPEED_UNCERTAINTY 0.06

static Spread spread_of_similar(const SimilarEstimate *similar, double used)
{
    double runs = (double)similar->runs, left = similar->cpu_time - used;
    double half_width =
        runs > 1 ? gsl_cdf_tdist_Pinv(0.95, runs - 1) * similar->deviation * sqrt(1 + 1 / runs)
                 : NAN;
    return (Spread){half_width > left ? 0 : left - half_width, left, left + half_width};
}

/* Leaves the CPU time still needed in eta.remaining, for any predictor. */
static ProcessEta predict_alone(FollowedProcess *followed, EtaPredictor predictor)
{
    Watch *watch = followed->watch;
    const RunningProcess *running = &followed->running;
    ProcessEta eta = {followed, .remaining = {spread_unknown(), NAN, .body = 1},
                      .seconds = spread_unknown(), .confidence = NAN};
    if (followed_is_stopped(followed))
        eta.activity = ACTIVITY_STOPPED;
    else if (!(followed->usual.demand > 0) ||
             followed->usual.demand < fmin(WAITING_CORES, watch->rules.min_use))
        eta.activity = ACTIVITY_WAITING;
    if (eta.activity == ACTIVITY_WAITING && predictor == ETA_BRIM) {
        eta.seconds = spread_around(offsets_left(&followed->offsets, false),
                                    remaining_offset_deviation(&running->so_far, (WatchedRuns){0}));
        eta.remaining.by_offset = !isnan(eta.seconds.middle);
    }
    if (eta.activity != ACTIVITY_WORKING || followed->is_brim)
        return eta;
    WatchedRuns runs = process_history_like(watch->history, &running->so_far);
    eta.similar = similar_predict(predictor == ETA_BRIM ? ETA_SIMILAR : predictor, running, runs,
                                  clock_unix());
    if (predictor == ETA_BRIM) {
        eta.remaining =
            remaining_predict(process_history_learner(watch->history), running, runs, eta.similar,
                              offsets_left(&followed->offsets, true),
                              process_history_tail(watch->history, &running->so_far), clock_unix());
    } else {
        eta.remaining.cpu_time = spread_of_similar(&eta.similar, running->so_far.run.cpu_time);
        eta.confidence = eta.similar.runs ? eta.similar.confidence : NAN;
    }
    return eta;
}

static double *point_of(Spread *spread, int point)
{
    return point == LOW ? &spread->low : point == MIDDLE ? &spread->middle : &spread->high;
}

/* Whether it does most of its own work. For a script, followed processes below it do. */
static bool is_worker(const FollowedProcess *followed)
{
    return 2 * followed->usual.direct_demand >= followed->usual.demand;
}

static Competitor competitor_of(ProcessEta *eta, int point)
{
    const FollowedProcess *followed = eta->followed;
    double part = followed->usual.direct_demand / followed->usual.demand;
    double demand =
        part * (isnan(eta->remaining.cores) ? followed->usual.demand : eta->remaining.cores);
    return (Competitor){
        .cpu_time = is_worker(followed) ? part * *point_of(&eta->remaining.cpu_time, point) : NAN,
        .demand = demand * followed->attained,
        .weight = demand * followed->weight_ratio,
        .use = followed->latest.direct_use};
}

/* Returns the seconds until a core is free. */
static double share_cores(const Watch *watch, GPtrArray *competing, EtaPredictor predictor,
                          int point)
{
    g_autofree Competitor *all = g_new(Competitor, competing->len + 1);
    double use = 0, cores = watch->host_load.cores - watch->host_load.rest;
    for (guint i = 0; i < competing->len; i++) {
        all[i] = competitor_of(competing->pdata[i], point);
        use += all[i].use;
    }
    /* A judgement: the low point assumes fewer newcomers than were seen, and the high point
     * more. */
    double refill = host_load_refill(&watch->host_load);
    refill = point == LOW ? refill * refill : point == HIGH ? (1 + 2 * refill) / 3 : refill;
    /* Use well above the daemon's cores shows that some run on other CPUs. */
    if (predictor == ETA_BRIM)
        sharing_simulate(all, competing->len,
                         use > 1.1 * watch->host_load.cores || cores <= 0 ? use : cores, refill);
    else
        similar_share_cores(all, competing->len, watch->host_load.cores);
    for (guint i = 0; i < competing->len; i++) {
        ProcessEta *eta = competing->pdata[i];
        *point_of(&eta->seconds, point) =
            is_worker(eta->followed) ? all[i].seconds : *point_of(&eta->seconds, point);
    }
    return point == MIDDLE ? sharing_free_core(all, competing->len, cores) : NAN;
}

static double less(double seconds, double passed)
{
    /* An overdue process has not ended, so a tenth of its estimate is kept. */
    return isnan(seconds) ? NAN : fmax(seconds - passed, seconds / 10);
}

static void conclude(ProcessEta *eta, EtaPredictor predictor, double now)
{
    FollowedProcess *followed = eta->followed;
    double passed = now - followed->seen_at;
    Spread *seconds = &eta->seconds;
    *seconds = (Spread){less(seconds->low, passed), less(seconds->middle, passed),
                        less(seconds->high, passed)};
    if (!isfinite(seconds->middle)) {
        *seconds = spread_unknown();
        eta->confidence = NAN;
    }
    seconds->low = seconds->low > seconds->middle ? seconds->middle : seconds->low;
    seconds->high = seconds->high < seconds->middle ? seconds->middle : seconds->high;
    if (predictor != ETA_BRIM)
        return;
    /* Independent errors add as squares. */
    if (seconds->middle > 0) {
        seconds->low =
            seconds->middle / exp(hypot(log(seconds->middle / seconds->low), SPEED_UNCERTAINTY));
        seconds->high =
            seconds->middle * exp(hypot(log(seconds->high / seconds->middle), SPEED_UNCERTAINTY));
    }
    *seconds = spread_steadied(*seconds, followed->last_eta, now - followed->last_eta_at);
    followed->last_eta = seconds->middle;
    followed->last_eta_at = now;
    double slack = TOLERANCE * (followed->age + passed + seconds->middle) / eta->remaining.body;
    eta->confidence = spread_up_to(*seconds, seconds->middle + slack) -
                      spread_up_to(*seconds, seconds->middle - slack);
    /* A judgement: a few runs may agree by chance, so confidence is cut, by 14% with one run. Runs
     * with other numbers in their commands count half. */
    double runs = (double)eta->remaining.runs / (eta->remaining.match_level >= MATCH_SHAPE ? 2 : 1);
    eta->confidence *= runs > 0 ? (runs + 0.5) / (runs + 0.75) : 1;
}

GArray *process_etas(Watch *watch, EtaPredictor predictor, double now, double *free_core)
{
    guint count = g_hash_table_size(watch->processes);
    GArray *etas = g_array_set_size(g_array_new(false, false, sizeof(ProcessEta)), count);
    g_autoptr(GPtrArray) competing = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, watch->processes);
    void *value;
    for (guint i = 0; g_hash_table_iter_next(&iterator, NULL, &value); i++) {
        const FollowedProcess *followed = value;
        ProcessEta *eta = &g_array_index(etas, ProcessEta, i);
        *eta = predict_alone(value, predictor);
        if (eta->activity != ACTIVITY_WORKING)
            continue;
        eta->seconds = spread_scaled(eta->remaining.cpu_time, 1 / followed->usual.use);
        if (followed->usual.direct_demand > 0)
            g_ptr_array_add(competing, eta);
    }
    *free_core = NAN;
    for (int point = LOW; point < LEANS; point++)
        *free_core = fmin(*free_core, share_cores(watch, competing, predictor, point));
    *free_core = less(*free_core, now - watch->census->time);
    for (guint i = 0; i < count; i++)
        conclude(&g_array_index(etas, ProcessEta, i), predictor, now);
    return etas;
}
