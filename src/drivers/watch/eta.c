/* ETAs as clients see them. */

#include <math.h>
#include <pwd.h>

#include "base/order.h"
#include "base/request.h"
#include "base/units.h"
#include "drivers/watch/followed.h"
#include "drivers/watch/process_eta.h"
#include "drivers/watch/scan.h"
#include "drivers/watch/watch.h"
#include "io/host/clock.h"
#include "io/host/inspect.h"

/* A scan this recent is used again. A judgement: rates over less time are mostly noise. */
#define FRESH_SECONDS 0.5
/* Processes with less CPU time are not listed. A judgement: most end before the list is read. */
#define LEAST_CPU_TIME 0.5

static char *basis_of_brim(const ProcessEta *eta)
{
    const Remaining *remaining = &eta->remaining;
    const OffsetSample *place = &eta->followed->offsets.latest;
    GString *text = g_string_new("");
    if (remaining->runs) {
        g_autofree char *runs = signature_describe_runs(remaining->match_level, remaining->runs);
        g_string_append_printf(text, "%s%s%s", runs, remaining->by_memory ? ", by memory" : "",
                               remaining->has_outlived ? ", which it has outlasted" : "");
    }
    if (!remaining->by_offset)
        return g_string_free(text, false);
    g_string_append_printf(text, "%s%.0f%% of a %s file read", text->len ? "; " : "",
                           floor(100 * place->offset / place->size), units_size(place->size).text);
    if (place->reader != eta->followed->process.pid)
        g_string_append_printf(text, " by process %d", place->reader);
    if (place->to_come > 0)
        g_string_append_printf(text, ", and %s to come", units_size(place->to_come).text);
    return g_string_free(text, false);
}

static char *basis_of(const ProcessEta *eta, EtaPredictor predictor)
{
    const FollowedProcess *followed = eta->followed;
    if (!isnan(eta->seconds.middle))
        return predictor == ETA_BRIM ? basis_of_brim(eta)
                                     : g_strdup_printf("%zu run%s by %s", eta->similar.runs,
                                                       eta->similar.runs == 1 ? "" : "s",
                                                       eta_predictor_names[eta->similar.method]);
    if (eta->activity != ACTIVITY_WORKING)
        return g_strdup(eta->activity == ACTIVITY_STOPPED ? "it is stopped"
                                                          : "it is not using the CPU");
    if (!isnan(eta->remaining.cpu_time.middle))
        return g_strdup("it gets no CPU");
    if (followed->worker && !followed_is_busy(followed))
        return g_strdup_printf("no history; process %d does its work", followed->worker);
    return g_strdup("no history of a like process");
}

static ProcessView view_of(const ProcessEta *eta, EtaPredictor predictor, double now)
{
    const FollowedProcess *followed = eta->followed;
    const Watched *watched = &followed->running.so_far;
    const struct passwd *user = getpwuid((uid_t)watched->user);
    double used = watched->run.cpu_time, age = followed->age + now - followed->seen_at;
    double left = eta->remaining.cpu_time.middle, seconds = eta->seconds.middle;
    return (ProcessView){
        .pid = followed->process.pid,
        .user =
            user ? g_strdup(user->pw_name) : g_strdup_printf("%" G_GINT64_FORMAT, watched->user),
        .name = g_strdup(followed->process.name),
        .command = g_strdup(followed->command),
        .job = followed->job ? (double)followed->job : NAN,
        .time = clock_unix() - (clock_steady() - now),
        .started = watched->started,
        .cpu_time = used,
        .cores = followed->latest.use,
        .memory = followed->process.memory,
        .predictor = g_strdup(eta_predictor_names[predictor]),
        .progress = isnan(left + seconds) ? age / (age + seconds) : used / (used + left),
        .remaining = seconds,
        .low = eta->seconds.low,
        .high = eta->seconds.high,
        .confidence = eta->confidence,
        .basis = basis_of(eta, predictor),
    };
}

static FollowedProcess *find(const Watch *watch, int pid)
{
    return g_hash_table_lookup(watch->processes, GINT_TO_POINTER(pid));
}

static bool is_among(const GArray *pids, int pid)
{
    for (guint i = 0; i < pids->len; i++)
        if (g_array_index(pids, int, i) == pid)
            return true;
    return false;
}

static bool refuse(const Watch *watch, const char *pid, GError **error)
{
    if (g_hash_table_size(watch->processes) >= WATCH_MOST_FOLLOWED)
        return error_set(error, ERROR_FAILED, "brim follows its limit of %d processes",
                         WATCH_MOST_FOLLOWED);
    return error_set(error, ERROR_FAILED,
                     "there is no process %s: it has ended, is hidden from you, or is the kernel's",
                     pid);
}

/* Scans if the last scan is stale or lacks one of them. */
static GArray *look(Watch *watch, const EtaQuery *query, GError **error)
{
    g_autoptr(GArray) pids = g_array_new(false, false, sizeof(int));
    bool is_fresh = watch->census && query->now < watch->census->time + FRESH_SECONDS;
    for (char *const *word = query->pids; word && *word; word++) {
        int64_t id = request_id(*word);
        int pid = id <= INT_MAX ? inspect_process_of(machine_proc(watch->machine), (int)id) : 0;
        g_array_append_val(pids, pid);
        is_fresh &= !pid || find(watch, pid);
    }
    watch->asked_at = query->now;
    if (!is_fresh)
        scan_take(watch, query->now, false, (const int *)pids->data, pids->len);
    for (guint i = 0; query->pids && i < pids->len; i++)
        if (!find(watch, g_array_index(pids, int, i)) && !refuse(watch, query->pids[i], error))
            return NULL;
    return g_steal_pointer(&pids);
}

static int soonest_first(const void *a, const void *b)
{
    const ProcessView *left = a, *right = b;
    double first = fmin(left->remaining, INFINITY), second = fmin(right->remaining, INFINITY);
    return first != second ? compare_numbers(first, second)
                           : compare_numbers((double)left->pid, (double)right->pid);
}

static int by_pid(const void *a, const void *b)
{
    return (int)(((const ProcessView *)a)->pid - ((const ProcessView *)b)->pid);
}

static void add_views(GArray *views, Watch *watch, const EtaQuery *query, const GArray *pids,
                      WatchView *view)
{
    g_autoptr(GArray) etas = process_etas(watch, query->predictor, query->now, &view->free_core);
    view->young = 0;
    for (guint i = 0; i < etas->len; i++) {
        const ProcessEta *eta = &g_array_index(etas, ProcessEta, i);
        const FollowedProcess *followed = eta->followed;
        double used = followed->running.so_far.run.cpu_time;
        bool is_busy =
            followed_is_busy(followed) && used >= fmin(LEAST_CPU_TIME, watch->rules.min_cpu);
        bool is_young = is_busy && used < watch->rules.min_cpu && !query->young_too &&
                        isnan(eta->seconds.middle);
        view->young += is_young;
        if (pids->len ? !is_among(pids, followed->process.pid) : !is_busy || is_young)
            continue;
        ProcessView process = view_of(eta, query->predictor, query->now);
        g_array_append_val(views, process);
        view->is_first_look |= pids->len && followed->looks < 2;
    }
}

GArray *watch_eta(Watch *watch, const EtaQuery *query, WatchView *view, GError **error)
{
    g_autoptr(GArray) pids = look(watch, query, error);
    if (!pids)
        return NULL;
    GArray *views = g_array_new(false, false, sizeof(ProcessView));
    g_array_set_clear_func(views, (GDestroyNotify)process_view_clear);
    *view = (WatchView){.rules = watch->rules,
                        .is_first_look = watch->scans < 2,
                        .visible = watch->census->processes->len,
                        .learned_runs = process_history_count(watch->history),
                        .cores = watch->host_load.cores,
                        .busy = watch->host_load.busy};
    EtaQuery each = *query;
    for (each.predictor = ETA_NORMAL; each.predictor < ETA_ALL; each.predictor++)
        if (query->predictor == ETA_ALL || query->predictor == each.predictor)
            add_views(views, watch, &each, pids, view);
    g_array_sort(views, query->predictor == ETA_ALL ? by_pid : soonest_first);
    view->trouble = g_strdup(process_history_trouble(watch->history));
    return views;
}
