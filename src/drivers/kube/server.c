#include "drivers/kube/server.h"

#include <math.h>
#include <stdatomic.h>

#include "base/units.h"
#include "drivers/kube/extender.h"
#include "drivers/kube/publisher.h"
#include "drivers/kube/reclaim_model.h"
#include "drivers/kube/trouble.h"
#include "drivers/learn/stores.h"
#include "io/host/clock.h"
#include "io/report/terminal.h"
#include "io/store/kube_views.h"

/* A crash loses at most so many steps of learning. A judgement: the model has some megabytes. */
#define SAVE_STEPS 4
/* Seconds between looks at a mirror that has yet to list the cluster. A judgement. */
#define START_SECONDS 0.2
/* A read of usage may take an interval, or else so many seconds. A judgement. */
#define LEAST_READ_SECONDS 5
/* A cycle that is this many seconds late counts as stuck. A judgement: a page of history from a
 * busy Prometheus can take minutes. */
#define STUCK_SECONDS 600
/* The log has the totals once in so many steps, by default hourly, and when the mode changes or
 * the offer begins or ends. */
#define TELL_STEPS 12

struct KubeServer {
    KubeServerSetup setup;
    Store *store;
    Store *journal; /* the same file, for the publisher's thread */
    ReclaimModel *model;
    Reclaim *reclaim;
    Mirror *mirror;
    Lease *lease; /* NULL in a dry run, as is the publisher */
    Publisher *publisher;
    Extender *extender;
    KubeSummary summary;
    double played_until; /* the Unix time that the history has reached; INFINITY once it is over */
    double save_at;      /* on the steady clock, as are the next two */
    double tell_at;
    _Atomic double active_at;
    Trouble usage_trouble;
    Trouble sample_trouble;
    Trouble store_trouble;
    bool has_tried_history;
    bool had_offer;
};

static bool is_healthy(void *data)
{
    const KubeServer *server = data;
    return clock_steady() < server->active_at + 2 * server->setup.interval + STUCK_SECONDS;
}

static bool open_stores(KubeServer *server, Home *home, GError **error)
{
    if (!home_lock_kube(home, error))
        return !*error &&
               error_set(error, ERROR_FAILED,
                         "`brim kube serve` is running in %s; a second one needs its own BRIM_HOME",
                         home_path(home));
    server->store = stores_open(home, STORE_KUBE, STORE_WRITER, STORES_PATIENCE, error);
    server->journal =
        server->store ? stores_open(home, STORE_KUBE, STORE_WRITER, STORES_PATIENCE, error) : NULL;
    if (!server->journal)
        return false;
    if (!store_model(server->store, &reclaim_model_format, server->model))
        memset(server->model, 0, sizeof *server->model);
    return store_check(server->store, error);
}

KubeServer *kube_server_open(Home *home, const KubeServerSetup *setup, GError **error)
{
    g_autoptr(KubeServer) server = g_new0(KubeServer, 1);
    server->setup = *setup;
    server->model = g_new0(ReclaimModel, 1);
    server->summary = (KubeSummary){NAN, NAN, setup->interval, .risk = setup->rules.risk};
    server->played_until = usage_source_prometheus(setup->source) && setup->history > 0
                               ? clock_unix() - setup->history
                               : INFINITY;
    server->active_at = clock_steady();
    if (!open_stores(server, home, error))
        return NULL;
    server->reclaim = reclaim_new(&setup->rules, server->model);
    server->mirror = mirror_start(setup->client, server->reclaim);
    server->lease = setup->is_dry_run ? NULL : lease_start(setup->client, setup->lease_seconds);
    if (setup->address &&
        !(server->extender = extender_listen(
              &(ExtenderSetup){setup->address, setup->token, setup->certificate, setup->key,
                               server->mirror, server->lease, is_healthy, server},
              error)))
        return NULL;
    if (server->lease)
        server->publisher = publisher_start(
            &(PublisherSetup){setup->client, server->mirror, server->lease, server->journal,
                              setup->write_rate, setup->rules.stale});
    terminal_say("following %s, with usage from %s", kube_client_server(setup->client),
                 usage_source_name(setup->source));
    if (server->extender)
        terminal_say("the extender listens on %s://%s", setup->key ? "https" : "http",
                     extender_address(server->extender));
    return g_steal_pointer(&server);
}

void kube_server_destroy(KubeServer *server)
{
    if (!server)
        return;
    extender_destroy(server->extender);
    publisher_destroy(server->publisher);
    lease_destroy(server->lease);
    mirror_destroy(server->mirror);
    reclaim_destroy(server->reclaim);
    g_free(server->model);
    store_destroy(server->journal);
    store_destroy(server->store);
    g_free(server);
}

static void observe(KubeServer *server, double now, const KubeUsage *usage)
{
    reclaim_observe(mirror_lock(server->mirror), now, usage);
    if (!isfinite(server->played_until))
        mirror_note_news(server->mirror);
    mirror_unlock(server->mirror);
    server->active_at = clock_steady();
}

static bool take_past(void *data, double now, const KubeUsage *usage, GError **error)
{
    KubeServer *server = data;
    observe(server, now, usage);
    server->played_until = now;
    return server->setup.may_go_on() || error_set(error, ERROR_FAILED, "brim is stopping");
}

static void play_history(KubeServer *server, const GArray *nodes)
{
    double step = ceil(server->setup.rules.step);
    PrometheusRange range = {(floor(server->played_until / step) + 1) * step,
                             floor(clock_unix() / step) * step, step};
    if (range.start > range.end)
        return;
    bool is_first = !server->has_tried_history;
    server->has_tried_history = true;
    if (is_first)
        terminal_say("reading the last %s first", units_duration(server->setup.history).text);
    g_autoptr(GError) error = NULL;
    prometheus_usage_history(
        usage_source_prometheus(server->setup.source),
        &(UsageScope){(const UsageNode *)nodes->data, .node_count = nodes->len}, range, take_past,
        server, &error);
    if (error && is_first && server->setup.may_go_on())
        terminal_say("the history cannot be read: %s", error->message);
}

static void note_missing_samples(KubeServer *server, const GPtrArray *troubles)
{
    g_autoptr(GError) error = NULL;
    if (troubles->len)
        error_set(&error, ERROR_FAILED, "%s%s", (const char *)troubles->pdata[0],
                  troubles->len > 1 ? ", and there is more" : "");
    trouble_note(&server->sample_trouble, "reading some of the usage", error);
}

static void sample(KubeServer *server, const GPtrArray *known)
{
    g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(UsageNode));
    for (guint i = 0; i < known->len; i++) {
        const KubeNode *node = known->pdata[i];
        UsageNode entry = {node->meta.name, node->address, node->kubelet_port};
        g_array_append_val(nodes, entry);
    }
    if (isfinite(server->played_until))
        play_history(server, nodes);
    g_autoptr(GError) error = NULL;
    g_autoptr(KubeUsage) usage =
        usage_source_read(server->setup.source, (const UsageNode *)nodes->data, nodes->len,
                          fmax(server->setup.interval, LEAST_READ_SECONDS), &error);
    trouble_note(&server->usage_trouble, "reading usage", error);
    /* Time cannot go back, so the present waits while Prometheus is away and owes the past. */
    if (!usage && isfinite(server->played_until))
        return;
    server->played_until = INFINITY;
    observe(server, clock_unix(), usage);
    if (usage) {
        server->summary.sampled = clock_unix();
        note_missing_samples(server, usage->troubles);
    }
}

static KubeNodeView view_of(const Mirror *mirror, const ReclaimNode *node)
{
    OfferState state = mirror_offer_state(mirror, node);
    return (KubeNodeView){g_strdup(node->name),
                          node->capacity,
                          node->requested,
                          node->used,
                          node->peak,
                          (double)node->offer / 1000,
                          state.published < 0 ? NAN : (double)state.published / 1000,
                          (double)state.in_use / 1000,
                          node->batch_used,
                          node->pods,
                          node->batch_pods,
                          node->warming_pods,
                          node->is_stale};
}

/* It also brings the summary up to date, all but its mode. */
static GArray *take_views(KubeServer *server)
{
    KubeSummary *summary = &server->summary;
    GArray *views = kube_node_views_new();
    summary->seen = clock_unix();
    Reclaim *reclaim = mirror_lock(server->mirror);
    g_autoptr(GArray) nodes = reclaim_nodes(reclaim, summary->seen);
    for (guint i = 0; i < nodes->len; i++) {
        KubeNodeView view = view_of(server->mirror, &g_array_index(nodes, ReclaimNode, i));
        g_array_append_val(views, view);
    }
    ReclaimTotals totals = reclaim_totals(reclaim);
    summary->waiting_pods = mirror_waiting(server->mirror);
    mirror_unlock(server->mirror);
    summary->judged = (int64_t)totals.judged;
    summary->violated = (int64_t)totals.violated;
    summary->passed = (int64_t)totals.passed;
    summary->refused = (int64_t)totals.refused;
    if (server->extender)
        summary->unknown_callers = extender_unknown_callers(server->extender);
    if (server->publisher) {
        summary->writes = publisher_writes(server->publisher);
        summary->failed_writes = publisher_failed_writes(server->publisher);
    }
    return views;
}

static void save(KubeServer *server, const GArray *views, bool with_model)
{
    g_autofree ReclaimModel *model = NULL;
    if (with_model) {
        mirror_lock(server->mirror);
        model = g_memdup2(server->model, sizeof *model);
        mirror_unlock(server->mirror);
        server->save_at = clock_steady() + SAVE_STEPS * server->setup.rules.step;
    }
    g_autoptr(GError) error = NULL;
    store_begin(server->store, false);
    store_save_kube_views(server->store, &server->summary, views);
    if (model)
        store_save_model(server->store, &reclaim_model_format, model);
    store_commit(server->store, &error);
    trouble_note(&server->store_trouble, "saving what was learned", error);
}

double kube_server_cycle(KubeServer *server)
{
    double began = clock_steady();
    server->active_at = began;
    mirror_lock(server->mirror);
    g_autoptr(GPtrArray) known =
        isfinite(mirror_age(server->mirror)) ? mirror_nodes(server->mirror) : NULL;
    mirror_unlock(server->mirror);
    if (!known)
        return START_SECONDS;
    sample(server, known);
    g_autoptr(GArray) views = take_views(server);
    const char *mode = !server->lease                 ? KUBE_DRY_RUN
                       : lease_is_held(server->lease) ? KUBE_PUBLISHING
                                                      : KUBE_STANDING_BY;
    bool has_offer = kube_node_views_sum(views).offer > 0;
    if (began >= server->tell_at || has_offer != server->had_offer ||
        !g_str_equal(mode, server->summary.mode)) {
        g_strlcpy(server->summary.mode, mode, sizeof server->summary.mode);
        g_autofree char *text = kube_summary_describe(&server->summary, views);
        terminal_say("%s", text);
        server->had_offer = has_offer;
        server->tell_at = began + TELL_STEPS * server->setup.rules.step;
    }
    save(server, views, began >= server->save_at);
    return fmax(began + server->setup.interval - clock_steady(), 0);
}

bool kube_server_stop(KubeServer *server, GError **error)
{
    g_autoptr(GArray) views = take_views(server);
    g_clear_pointer(&server->publisher, publisher_destroy);
    g_strlcpy(server->summary.mode, KUBE_STOPPED, sizeof server->summary.mode);
    g_array_set_size(views, 0);
    save(server, views, true);
    if (!server->lease)
        return true;
    if (!lease_is_held(server->lease)) {
        terminal_say("stopping without the Lease, so the nodes are left to its next holder, or to "
                     "`brim kube undo`");
        return true;
    }
    KubeUndone undone = {0};
    if (!kube_undo(server->setup.client, server->lease, server->journal, server->setup.write_rate,
                   &undone, error))
        return false;
    g_autofree char *text = kube_undone_describe(&undone);
    terminal_say("stopping: %s", text);
    return true;
}
