#include "drivers/api/views.h"

/* The routes that show the queue, the load and the clusters' nodes. */

#include <math.h>

#include "base/units.h"
#include "drivers/learn/stores.h"
#include "drivers/queue/views.h"
#include "io/host/clock.h"
#include "io/report/json.h"
#include "io/store/journal.h"
#include "io/store/kube_views.h"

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

static bool read_page(ApiCall *call, Slice *slice)
{
    *slice = (Slice){0, USUAL_LIMIT};
    return read_count(call, "offset", G_MAXINT32, &slice->offset) &&
           read_count(call, "limit", MOST_LIMIT, &slice->most);
}

static bool read_states(ApiCall *call, JobStates *states)
{
    static const struct {
        const char *name;
        JobStates states;
    } choices[] = {{"running", STATE_BIT(JOB_RUNNING)},
                   {"queued", STATE_BIT(JOB_QUEUED)},
                   {"ended", STATES_ENDED},
                   {"failed", STATES_FAILED}};
    const char *wanted = http_query(call->request, "state");
    *states = wanted ? 0 : STATES_ALL;
    for (size_t i = 0; wanted && i < G_N_ELEMENTS(choices); i++)
        *states |= g_ascii_strcasecmp(wanted, choices[i].name) ? 0 : choices[i].states;
    return *states ||
           error_set(&call->error, ERROR_USAGE, "state must be running, queued, ended or failed");
}

static json_t *page_of(const char *name, json_t *rows, int64_t total)
{
    return json_pack("{so sI so}", "time", json_of_real(clock_unix()), "total", (json_int_t)total,
                     name, rows);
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

static int64_t list_stages(Queue *queue, JobStates states, Slice slice, json_t *jobs)
{
    g_auto(StatusView) status = queue_status(queue);
    const struct {
        JobStates states;
        JobStage stage;
        int64_t count;
    } stages[] = {
        {STATE_BIT(JOB_RUNNING), STAGE_RUNNING, status.running},
        {STATE_BIT(JOB_QUEUED), STAGE_QUEUED, status.queued},
        {STATES_ENDED, STAGE_ENDED, status.done + status.failed + status.cancelled + status.lost}};
    int64_t total = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(stages); i++) {
        if (!(states & stages[i].states))
            continue;
        int64_t room = slice.most - (int64_t)json_array_size(jobs),
                first = MAX(slice.offset - total, 0);
        if (room && first < stages[i].count)
            queue_list_stage(queue, stages[i].stage, first, room, add_job, jobs);
        total += stages[i].count;
    }
    return total;
}

void route_jobs(ApiCall *call)
{
    Slice slice;
    JobStates states;
    int64_t batch = -1, total;
    if (!read_page(call, &slice) || !read_states(call, &states) ||
        !read_count(call, "batch", G_MAXINT64, &batch))
        return;
    json_t *jobs = json_array();
    if (batch >= 0)
        total = queue_list_batch(call->api->queue, batch, states, slice, add_job, jobs);
    else if (states == STATES_FAILED)
        total = queue_list_failed(call->api->queue, slice, add_job, jobs);
    else
        total = list_stages(call->api->queue, states, slice, jobs);
    call->json = page_of("jobs", jobs, total);
}

static void add_batch(const BatchView *view, const JobView *first, void *batches)
{
    json_t *batch = json_of_fields(batch_view_fields, view);
    json_object_set_new(batch, "first", json_of_fields(job_view_fields, first));
    json_array_append_new(batches, batch);
}

void route_batches(ApiCall *call)
{
    Slice slice;
    JobStates states;
    if (!read_page(call, &slice) || !read_states(call, &states))
        return;
    json_t *batches = json_array();
    int64_t total = queue_list_batches(call->api->queue, states, slice, add_batch, batches);
    call->json = page_of("batches", batches, total);
}

void route_load(ApiCall *call)
{
    call->json = load_log_json(call->api->load);
}

static json_t *slice_of(const Field *fields, GArray *rows, Slice slice)
{
    json_t *shown = json_array();
    for (int64_t i = slice.offset; i < MIN(rows->len, slice.offset + slice.most); i++)
        json_array_append_new(
            shown, json_of_fields(fields, rows->data + i * g_array_get_element_size(rows)));
    return shown;
}

void route_slurm(ApiCall *call)
{
    Slice slice;
    if (!read_page(call, &slice))
        return;
    g_autoptr(Store) store =
        stores_open(call->api->home, STORE_SLURM, STORE_READER, STORES_PATIENCE, &call->error);
    Scoreboard board = store ? store_scoreboard(store) : (Scoreboard){0};
    g_autoptr(GArray) nodes =
        store ? store_nodes(store, G_MAXINT32) : g_array_new(false, false, sizeof(NodeView));
    if (call->error || (store && !store_check(store, &call->error)))
        return;
    call->json = json_pack(
        "{so so so so sI so}", "seen", json_of_real(board.cycled > 0 ? board.cycled : NAN), "risk",
        json_of_real(board.cycled > 0 ? board.risk : NAN), "steps",
        json_of_real(board.shared_steps), "overloaded_steps", json_of_real(board.overloaded_steps),
        "total", (json_int_t)nodes->len, "nodes", slice_of(node_view_fields, nodes, slice));
}

void route_kube(ApiCall *call)
{
    Slice slice;
    if (!read_page(call, &slice))
        return;
    g_autoptr(Store) store =
        stores_open(call->api->home, STORE_KUBE, STORE_READER, STORES_PATIENCE, &call->error);
    KubeSummary summary = store_kube_summary(store);
    g_autoptr(GArray) nodes = store_kube_nodes(store);
    if (call->error || (store && !store_check(store, &call->error)))
        return;
    KubeNodeView sum = kube_node_views_sum(nodes);
    call->json = json_of_fields(kube_summary_fields, &summary);
    json_object_update_new(
        call->json, json_pack("{so so so sI so}", "allocatable", json_of_real(sum.allocatable),
                              "offer", json_of_real(sum.offer), "batch_requested",
                              json_of_real(sum.batch_requested), "total", (json_int_t)nodes->len,
                              "nodes", slice_of(kube_node_view_fields, nodes, slice)));
}
