#include "drivers/api/metrics.h"

/* /metrics, in Prometheus's text format. Only a node's name is text from outside. */

#include <math.h>

#include "drivers/learn/stores.h"
#include "io/store/journal.h"
#include "io/store/kube_views.h"

typedef struct {
    const char *name; /* one that ends in _total is a counter */
    const char *help;
    double value; /* NAN is left out */
} Metric;

static void add_heading(GString *text, const char *name, const char *help)
{
    g_string_append_printf(text, "# HELP brim_%s %s\n# TYPE brim_%s %s\n", name, help, name,
                           g_str_has_suffix(name, "_total") ? "counter" : "gauge");
}

static void add_metrics(GString *text, const Metric *metrics, size_t count)
{
    for (const Metric *metric = metrics; metric < metrics + count; metric++) {
        if (!isfinite(metric->value))
            continue;
        add_heading(text, metric->name, metric->help);
        g_string_append_printf(text, "brim_%s %.15g\n", metric->name, metric->value);
    }
}

static void add_jobs(GString *text, const StatusView *status)
{
    const int64_t counts[JOB_STATES] = {
        [JOB_QUEUED] = status->queued,       [JOB_RUNNING] = status->running,
        [JOB_DONE] = status->done,           [JOB_FAILED] = status->failed,
        [JOB_CANCELLED] = status->cancelled, [JOB_LOST] = status->lost};
    add_heading(text, "jobs", "Jobs in the store, by state.");
    for (JobState state = 0; state < JOB_STATES; state++)
        g_string_append_printf(text, "brim_jobs{state=\"%s\"} %" G_GINT64_FORMAT "\n",
                               job_state_name(state), counts[state]);
}

static gboolean add_answers(void *labels, void *count, void *text)
{
    g_string_append_printf(text, "brim_http_requests_total{%s} %zu\n", (const char *)labels,
                           GPOINTER_TO_SIZE(count));
    return false;
}

void route_metrics(ApiCall *call)
{
    const Api *api = call->api;
    g_auto(StatusView) status = queue_status(api->queue);
    const LoadView *next = load_log_forecast(api->load);
    SiteTotals site = site_totals(api->site);
    const Metric metrics[] = {
        {"queue_paused", "1 while the queue is paused.", status.paused},
        {"queue_held", "1 while trouble, such as a full disk, lets no job start.",
         status.trouble != NULL},
        {"capacity_cores", "Cores that jobs may use.", status.cores},
        {"busy_cores", "Cores in use on the whole machine.", load_log_busy(api->load)},
        {"demand_cores", "Cores that brim's jobs want.", status.demand},
        {"forecast_cores", "The machine's expected demand in the next step.", next->cores},
        {"forecast_high_cores", "The 95% point of that demand.", next->high},
        {"forecast_risk_ratio", "The chance of overload in the next step.", next->risk},
        {"stated_risk_ratio", "The chance of overload that was accepted.",
         isnan(status.risk) ? api->settings->risk : status.risk},
        {"steps_total", "Steps in which jobs ran.", (double)status.steps},
        {"overloaded_steps_total", "Steps in which jobs ran and demand passed capacity.",
         (double)status.overloaded_steps},
        {"memory_available_bytes", "Memory that is available.", status.memory_available},
        {"learned_runs", "Runs of local jobs in the history.", (double)status.learned_runs},
        {"reported_nodes", "Nodes that are followed through the API.", (double)site.nodes},
        {"reported_tasks", "Tasks that are followed through the API.", (double)site.tasks},
        {"reported_steps_total", "Reported steps of nodes with tasks.", (double)site.steps},
        {"reported_full_steps_total", "Reported steps in which the node was full.",
         (double)site.full_steps},
    };
    GString *text = call->response->body;
    call->response->type = "text/plain; version=0.0.4; charset=utf-8";
    add_heading(text, "build_info", "Always 1, with the version.");
    g_string_append(text, "brim_build_info{version=\"" BRIM_VERSION "\"} 1\n");
    add_jobs(text, &status);
    add_metrics(text, metrics, G_N_ELEMENTS(metrics));
    add_heading(text, "http_requests_total", "Requests answered, by route and status.");
    g_tree_foreach(api->answers, add_answers, text);
}

static void add_slurm_scores(GString *text, const Scoreboard *board)
{
    const Metric metrics[] = {
        {"slurm_last_cycle_timestamp_seconds", "When `brim slurm serve` last read the controller.",
         board->cycled},
        {"slurm_accounting_timestamp_seconds", "The time up to which it has read sacct.",
         board->read_until},
        {"slurm_stated_risk_ratio", "The chance of overload that overcommit accepts.", board->risk},
        {"slurm_shared_steps_total", "Steps in which a node ran a moved job beside others.",
         board->shared_steps},
        {"slurm_overloaded_steps_total", "Those of them in which the node was full.",
         board->overloaded_steps},
        {"slurm_predicted_jobs_total", "Ended jobs whose run time had been predicted.",
         board->jobs},
        {"slurm_accuracy_ratio", "The mean accuracy of those predictions.",
         board->accuracy / board->jobs},
        {"slurm_in_range_ratio", "The share of those jobs that ended within their range.",
         board->in_range / board->jobs},
        {"slurm_limit_accuracy_ratio", "The mean accuracy of the users' time limits.",
         board->limit_accuracy / board->limited_jobs},
    };
    add_metrics(text, metrics, G_N_ELEMENTS(metrics));
}

/* Sums, since a cluster may have tens of thousands of nodes. */
static void add_slurm_nodes(GString *text, const GArray *nodes)
{
    double cpus = 0, allocated = 0, used = 0, unseen = 0, moved = 0;
    for (guint i = 0; i < nodes->len; i++) {
        const NodeView *node = &g_array_index(nodes, NodeView, i);
        cpus += node->cpus;
        allocated += node->allocated;
        used += isnan(node->used) ? 0 : node->used;
        unseen += isnan(node->used);
        moved += (double)node->extra_jobs;
    }
    const Metric metrics[] = {
        {"slurm_nodes", "Slurm's nodes.", nodes->len},
        {"slurm_unsampled_nodes", "Nodes with a job that no agent has a fresh sample of.", unseen},
        {"slurm_cpus", "The CPUs of all nodes.", cpus},
        {"slurm_allocated_cpus", "The CPUs that Slurm has given to jobs.", allocated},
        {"slurm_used_cpus", "The CPUs in use, without the unsampled nodes.",
         unseen < nodes->len ? used : NAN},
        {"slurm_moved_jobs", "Running jobs that brim has moved.", moved},
    };
    add_metrics(text, metrics, G_N_ELEMENTS(metrics));
}

static void add_slurm(ApiCall *call)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store =
        stores_open(call->api->home, STORE_SLURM, STORE_READER, STORES_PATIENCE, &error);
    if (!store && !error)
        return;
    Scoreboard board = {0};
    int64_t counts[CHANGE_KINDS][CHANGE_STATES];
    g_autoptr(GArray) nodes = store ? store_nodes(store, G_MAXINT32) : NULL;
    if (store) {
        board = store_scoreboard(store);
        store_count_changes(store, counts);
    }
    /* A journal that cannot be read must not cost the queue its series. */
    bool is_read = store && store_check(store, NULL);
    GString *text = call->response->body;
    add_metrics(text,
                &(Metric){"slurm_journal_readable", "1 if the journal of `brim slurm` can be read.",
                          is_read},
                1);
    if (!is_read || !(board.cycled > 0))
        return;
    add_slurm_scores(text, &board);
    add_slurm_nodes(text, nodes);
    add_heading(text, "slurm_changes", "Changes in the journal, by kind and state.");
    for (size_t kind = 0; kind < CHANGE_KINDS; kind++)
        for (size_t state = 0; state < CHANGE_STATES; state++)
            g_string_append_printf(
                text, "brim_slurm_changes{kind=\"%s\",state=\"%s\"} %" G_GINT64_FORMAT "\n",
                change_kind_names[kind], change_state_names[state], counts[kind][state]);
}

static void add_kube_summary(GString *text, const KubeSummary *summary)
{
    const Metric metrics[] = {
        {"kube_last_cycle_timestamp_seconds", "When `brim kube serve` last ended a cycle.",
         summary->seen},
        {"kube_last_sample_timestamp_seconds", "When it last read usage.", summary->sampled},
        {"kube_publishing", "1 while it holds the Lease and writes to the nodes.",
         g_str_equal(summary->mode, KUBE_PUBLISHING)},
        {"kube_stated_risk_ratio", "The chance that ordinary pods need what is offered.",
         summary->risk},
        {"kube_judged_predictions_total", "Predicted peaks whose horizon has passed.",
         (double)summary->judged},
        {"kube_violated_predictions_total", "Those of them whose pods needed some of the offer.",
         (double)summary->violated},
        {"kube_waiting_pods", "Batch pods that are not bound.", (double)summary->waiting_pods},
        {"kube_extender_passed_total", "Times that the extender let a batch pod through.",
         (double)summary->passed},
        {"kube_extender_refused_total", "Times that it refused one on every node.",
         (double)summary->refused},
        {"kube_extender_unknown_callers_total", "Requests to it without its token.",
         (double)summary->unknown_callers},
        {"kube_writes_total", "Writes to nodes.", (double)summary->writes},
        {"kube_failed_writes_total", "Those of them that failed.", (double)summary->failed_writes},
    };
    add_metrics(text, metrics, G_N_ELEMENTS(metrics));
}

/* Kubernetes has at most 5,000 nodes, so each can have series of its own. */
static void add_kube_nodes(GString *text, const GArray *nodes)
{
    static const struct {
        const char *name;
        const char *help;
        size_t offset;
    } series[] = {
        {"kube_node_allocatable_cores", "The node's allocatable CPU.",
         offsetof(KubeNodeView, allocatable)},
        {"kube_node_requested_cores", "What its pods request as CPU.",
         offsetof(KubeNodeView, requested)},
        {"kube_node_used_cores", "What its ordinary pods use, unless its samples are stale.",
         offsetof(KubeNodeView, used)},
        {"kube_node_peak_cores", "Their predicted peak.", offsetof(KubeNodeView, peak)},
        {"kube_node_offer_cores", "What it can offer to batch pods.",
         offsetof(KubeNodeView, offer)},
        {"kube_node_published_cores", "Its extended resource, if it has that.",
         offsetof(KubeNodeView, published)},
        {"kube_node_batch_requested_cores", "What batch pods hold of that.",
         offsetof(KubeNodeView, batch_requested)},
        {"kube_node_batch_used_cores", "What they use.", offsetof(KubeNodeView, batch_used)},
    };
    double stale = 0;
    for (guint i = 0; i < nodes->len; i++)
        stale += g_array_index(nodes, KubeNodeView, i).stale;
    add_metrics(text, &(Metric){"kube_stale_nodes", "Nodes with no fresh samples.", stale}, 1);
    for (size_t s = 0; s < G_N_ELEMENTS(series); s++) {
        add_heading(text, series[s].name, series[s].help);
        for (guint i = 0; i < nodes->len; i++) {
            const KubeNodeView *node = &g_array_index(nodes, KubeNodeView, i);
            double cores = G_STRUCT_MEMBER(double, node, series[s].offset);
            /* The name of a real node is a DNS name, which this leaves as it is. */
            g_autofree char *name = g_uri_escape_string(node->name ? node->name : "", NULL, false);
            if (isfinite(cores))
                g_string_append_printf(text, "brim_%s{node=\"%s\"} %.6g\n", series[s].name, name,
                                       cores);
        }
    }
}

static void add_kube(ApiCall *call)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store =
        stores_open(call->api->home, STORE_KUBE, STORE_READER, STORES_PATIENCE, &error);
    if (!store && !error)
        return;
    KubeSummary summary = store_kube_summary(store);
    g_autoptr(GArray) nodes = store_kube_nodes(store);
    bool is_read = store && store_check(store, NULL);
    GString *text = call->response->body;
    add_metrics(
        text,
        &(Metric){"kube_journal_readable", "1 if the journal of `brim kube` can be read.", is_read},
        1);
    if (!is_read || isnan(summary.seen))
        return;
    add_kube_summary(text, &summary);
    add_kube_nodes(text, nodes);
}

void metrics_add_clusters(ApiCall *call)
{
    add_slurm(call);
    add_kube(call);
}
