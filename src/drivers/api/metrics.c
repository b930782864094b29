#include "drivers/api/metrics.h"

/* /metrics, in Prometheus's text format. No label holds text of a user's. */

#include <math.h>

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
    for (const Metric *metric = metrics; metric < metrics + G_N_ELEMENTS(metrics); metric++) {
        if (!isfinite(metric->value))
            continue;
        add_heading(text, metric->name, metric->help);
        g_string_append_printf(text, "brim_%s %.15g\n", metric->name, metric->value);
    }
    add_heading(text, "http_requests_total", "Requests answered, by route and status.");
    g_tree_foreach(api->answers, add_answers, text);
}
