#include "drivers/api/views.h"

/* The routes that show the queue, the load and Slurm's nodes. */

#include <math.h>

#include "base/units.h"
#include "drivers/learn/stores.h"
#include "io/host/clock.h"
#include "io/report/json.h"
#include "io/store/journal.h"

/* The default and the largest number of rows in an answer. A judgement: an answer is built in one
 * go, so it must stay short. */
#define USUAL_LIMIT 100
#define MOST_LIMIT 1000

static bool read_count(ApiCall *call, const char *name, int64_t most, int64_t *count)
{
    const char *text = http_query(call->request, name);
    if (!text || units_parse_count(text, 0, most, count, &call->error))
        return true;
    g_prefix_error(&call->error, "%s: ", name);
    return false;
}

static bool read_page(ApiCall *call, int64_t *offset, int64_t *limit)
{
    *offset = 0;
    *limit = USUAL_LIMIT;
    return read_count(call, "offset", G_MAXINT32, offset) &&
           read_count(call, "limit", MOST_LIMIT, limit);
}

void route_status(ApiCall *call)
{
    g_auto(StatusView) view = queue_status(call->api->queue);
    view.risk = isnan(view.risk) ? call->api->settings->risk : view.risk;
    call->json = json_of_fields(status_view_fields, &view);
}

static void add_job(const JobView *view, void *jobs)
{
    json_array_append_new(jobs, json_of_fields(job_view_fields, view));
}

void route_jobs(ApiCall *call)
{
    int64_t offset, limit, total = 0;
    if (!read_page(call, &offset, &limit))
        return;
    g_auto(StatusView) status = queue_status(call->api->queue);
    const struct {
        const char *name;
        JobStage stage;
        int64_t count;
    } stages[] = {
        {"running", STAGE_RUNNING, status.running},
        {"queued", STAGE_QUEUED, status.queued},
        {"ended", STAGE_ENDED, status.done + status.failed + status.cancelled + status.lost}};
    const char *wanted = http_query(call->request, "state");
    json_t *jobs = json_array();
    bool is_known = false;
    for (size_t i = 0; i < G_N_ELEMENTS(stages); i++) {
        if (wanted && g_ascii_strcasecmp(wanted, stages[i].name))
            continue;
        int64_t room = limit - (int64_t)json_array_size(jobs), first = MAX(offset - total, 0);
        if (room && first < stages[i].count)
            queue_list_stage(call->api->queue, stages[i].stage, first, room, add_job, jobs);
        total += stages[i].count;
        is_known = true;
    }
    call->json = json_pack("{so sI so}", "time", json_of_real(clock_unix()), "total",
                           (json_int_t)total, "jobs", jobs);
    if (!is_known)
        error_set(&call->error, ERROR_USAGE, "state must be running, queued or ended");
}

static void keep_job(const JobView *view, void *call)
{
    ((ApiCall *)call)->json = json_of_fields(job_view_fields, view);
}

void route_job(ApiCall *call)
{
    queue_show(call->api->queue, request_id(call->operand), DETAIL_PREDICTIONS, keep_job, call,
               &call->error);
    if (!error_is(call->error, ERROR_USAGE))
        return;
    g_clear_error(&call->error);
    http_refuse(call->response, 404, "there is no such job");
}

void route_load(ApiCall *call)
{
    call->json = load_log_json(call->api->load);
}

void route_slurm(ApiCall *call)
{
    int64_t offset, limit;
    if (!read_page(call, &offset, &limit))
        return;
    g_autoptr(Store) store =
        stores_open(call->api->home, STORE_SLURM, STORE_READER, STORES_PATIENCE, &call->error);
    Scoreboard board = store ? store_scoreboard(store) : (Scoreboard){0};
    g_autoptr(GArray) nodes =
        store ? store_nodes(store, G_MAXINT32) : g_array_new(false, false, sizeof(NodeView));
    if (call->error || (store && !store_check(store, &call->error)))
        return;
    int64_t total = nodes->len;
    json_t *shown = json_array();
    for (int64_t i = offset; i < MIN(total, offset + limit); i++)
        json_array_append_new(shown,
                              json_of_fields(node_view_fields, &g_array_index(nodes, NodeView, i)));
    call->json = json_pack(
        "{so so so so sI so}", "seen", json_of_real(board.cycled > 0 ? board.cycled : NAN), "risk",
        json_of_real(board.cycled > 0 ? board.risk : NAN), "steps",
        json_of_real(board.shared_steps), "overloaded_steps", json_of_real(board.overloaded_steps),
        "total", (json_int_t)total, "nodes", shown);
}
