#include "apps/daemon/requests.h"

#include "apps/daemon/callers.h"
#include "apps/daemon/exec_clients.h"
#include "apps/daemon/followers.h"
#include "apps/daemon/reply.h"
#include "apps/daemon/waiters.h"
#include "drivers/queue/views.h"
#include "io/host/clock.h"
#include "io/host/file.h"
#include "io/host/process.h"

typedef struct {
    Daemon *daemon;
    Queue *queue;
    Peer *peer;
    Message *message;
    Request request;
    Message *reply; /* a handler that answers by other means clears it */
    Page page;      /* goes first in the reply, for the verbs that have pages */
    GError *error;
} RequestCall;

static void answer_otherwise(RequestCall *call)
{
    g_clear_pointer(&call->reply, message_destroy);
}

static Job *take_job(void *message)
{
    g_autoptr(Job) job = job_new();
    return message_take(message, job_order_fields, job) ? g_steal_pointer(&job) : NULL;
}

static void follow(RequestCall *call, int64_t batch, Page past)
{
    bool answered = reply_send(call->queue, call->peer, call->reply, NULL);
    answer_otherwise(call);
    if (!answered)
        return;
    followers_add(call->daemon->followers, call->peer, batch, call->request.progress, past);
    queue_follow_run(call->queue, batch, (const char *const *)call->request.environment);
}

/* The caller's surroundings, once a spawner runs in them. Until then the answer asks for one. */
static const Surroundings *require_spawner(RequestCall *call)
{
    const Surroundings *caller = callers_find(call->daemon->callers, call->peer);
    if (!caller) {
        error_set(&call->error, ERROR_USAGE, "the request makes no sense");
    } else if (!peer_pid(call->peer)) {
        error_set(&call->error, ERROR_FAILED,
                  "the daemon runs in a container that cannot see this command; give the "
                  "container a BRIM_HOME of its own");
    } else if (queue_reach_spawner(call->queue, caller)) {
        return caller;
    } else {
        message_destroy(call->reply);
        call->reply = message_new("spawn-first");
    }
    return NULL;
}

static NewJobs new_jobs(const RequestCall *call)
{
    return (NewJobs){take_job, call->message, call->request.more};
}

static void handle_add(RequestCall *call)
{
    const Surroundings *caller = require_spawner(call);
    g_autoptr(Batch) batch = batch_new();
    g_auto(Receipt) receipt = {0};
    message_take(call->message, batch_fields, batch);
    if (batch->attached) {
        auto_fd int proc = file_open_directory("", "/proc");
        batch->client_pid = peer_pid(call->peer);
        batch->client_start = process_start(proc, peer_pid(call->peer));
    }
    if (!caller ||
        !queue_add(call->queue, batch, caller, (const char *const *)call->request.environment,
                   new_jobs(call), &receipt, &call->error))
        return;
    message_add(call->reply, receipt_fields, &receipt);
    if (batch->attached)
        follow(call, receipt.id, (Page){0, receipt.repeated});
}

static void add_request(const AllocationState *request, void *reply)
{
    message_add(reply, allocation_state_fields, request);
}

/* The number is how many jobs there are, of which the first follow the batch. */
static void handle_plan(RequestCall *call)
{
    g_autoptr(Batch) batch = batch_new();
    message_take(call->message, batch_fields, batch);
    queue_plan(call->queue, batch, new_jobs(call), call->request.number, add_request, call->reply,
               &call->error);
}

static void handle_extend(RequestCall *call)
{
    queue_extend_run(call->queue, followers_batch(call->daemon->followers, call->peer),
                     new_jobs(call));
    message_destroy(call->reply);
    call->reply = message_new("extended");
    call->page.cursor = call->request.cursor;
}

static void handle_follow(RequestCall *call)
{
    const Request *request = &call->request;
    if (queue_check_run(call->queue, request->number, request->token, &call->error))
        follow(call, request->number, (Page){request->cursor, true});
}

static void handle_order(RequestCall *call)
{
    queue_order_run(call->queue, followers_batch(call->daemon->followers, call->peer),
                    (RunOrder)call->request.number);
    answer_otherwise(call);
}

static void handle_exec(RequestCall *call)
{
    exec_clients_add(call->daemon->exec_clients, call->peer, call->message, &call->error);
    if (!call->error)
        answer_otherwise(call);
}

static void handle_ended(RequestCall *call)
{
    ExecResult result;
    if (message_take(call->message, exec_result_fields, &result))
        exec_clients_end(call->daemon->exec_clients, call->peer, &result);
    answer_otherwise(call);
}

/* The token is the build's name. */
static void handle_built(RequestCall *call)
{
    BuildView view = queue_close_build(call->queue, call->request.token);
    message_add(call->reply, build_view_fields, &view);
    for (size_t i = 0; i < BUILD_HEAVIEST; i++)
        message_add(call->reply, build_step_fields, &view.heaviest[i]);
}

static void add_success(const SuccessView *view, void *reply)
{
    message_add(reply, success_view_fields, view);
}

static void handle_succeeded(RequestCall *call)
{
    queue_list_succeeded(call->queue, &call->request, add_success, call->reply, &call->page,
                         &call->error);
}

static void check_ids(const JobView *view G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
}

static void handle_list(RequestCall *call)
{
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(int64_t));
    for (char **id = call->request.ids; id && *id; id++)
        g_array_append_vals(ids, &(int64_t){request_id(*id)}, 1);
    /* A range that reaches too far is the usual mistake. */
    if (ids->len && !queue_show(call->queue, g_array_index(ids, int64_t, ids->len - 1),
                                DETAIL_FACTS, check_ids, NULL, &call->error))
        return;
    if (ids->len)
        queue_list_ids(call->queue, ids, reply_add_job, call->reply);
    else
        queue_list(call->queue, call->request.number, call->request.all, reply_add_job,
                   call->reply);
}

/* The answer is a Request with the ids. */
static void handle_select(RequestCall *call)
{
    Selection selection = {0};
    message_take(call->message, selection_fields, &selection);
    call->page.cursor = call->request.cursor;
    g_autoptr(GArray) ids = queue_select(call->queue, &selection, &call->page, &call->error);
    g_auto(Request) found = {.ids = g_new0(char *, ids ? ids->len + 1 : 1)};
    for (guint i = 0; ids && i < ids->len; i++)
        found.ids[i] = g_strdup_printf("%" G_GINT64_FORMAT, g_array_index(ids, int64_t, i));
    message_add(call->reply, request_fields, &found);
    fields_clear(selection_fields, &selection);
}

static void handle_batch(RequestCall *call)
{
    BatchView view = queue_view_batch(call->queue, call->request.number);
    message_add(call->reply, batch_view_fields, &view);
}

static void handle_edit(RequestCall *call)
{
    Edit edit = {0};
    if (message_take(call->message, edit_fields, &edit)) {
        g_autoptr(Job) command = take_job(call->message);
        queue_edit(call->queue, &call->request, &edit, command, &call->error);
    } else {
        error_set(&call->error, ERROR_USAGE, "the request makes no sense");
    }
    fields_clear(edit_fields, &edit);
}

static void handle_drain(RequestCall *call)
{
    queue_drain(call->queue, &call->error);
}

/* A NamedGroup may follow the request, to be changed. The answer has all of them. */
static void handle_groups(RequestCall *call)
{
    NamedGroup change = {0};
    if (message_take(call->message, named_group_fields, &change))
        queue_set_group(call->queue, &change, &call->error);
    fields_clear(named_group_fields, &change);
    g_autoptr(GPtrArray) groups = queue_named_groups(call->queue);
    for (guint i = 0; i < groups->len; i++)
        message_add(call->reply, named_group_fields, groups->pdata[i]);
}

static void show_each(RequestCall *call, Detail detail)
{
    for (char **id = call->request.ids; id && *id && !call->error; id++)
        queue_show(call->queue, request_id(*id), detail, reply_add_job, call->reply, &call->error);
}

static void handle_show(RequestCall *call)
{
    show_each(call, call->request.all ? DETAIL_PREDICTIONS : DETAIL_FACTS);
}

static void wait_for_ends(RequestCall *call, int64_t own, bool reports)
{
    for (char **id = call->request.ids; reports && id && *id && !call->error; id++)
        queue_show(call->queue, request_id(*id), DETAIL_FACTS, check_ids, NULL, &call->error);
    if (call->error)
        return;
    waiters_add(call->daemon->waiters, call->peer, &call->request, own, reports);
    answer_otherwise(call);
}

static void handle_wait(RequestCall *call)
{
    int64_t own = queue_job_around(call->queue, peer_pid(call->peer));
    callers_tell_of_stranded(call->daemon->callers, call->peer);
    if (!own || queue_check_wait(call->queue, own, call->request.ids, &call->error))
        wait_for_ends(call, own, true);
}

static void handle_await(RequestCall *call)
{
    wait_for_ends(call, 0, false);
}

static void handle_cancel(RequestCall *call)
{
    queue_cancel(call->queue, &call->request, reply_add_job, call->reply, &call->page,
                 &call->error);
}

static void handle_retry(RequestCall *call)
{
    Retried retried = {0};
    if (!queue_retry(call->queue, &call->request, &retried.dependants, &call->error))
        return;
    callers_tell_of_stranded(call->daemon->callers, call->peer);
    message_add(call->reply, retried_fields, &retried);
}

static void handle_pause(RequestCall *call)
{
    queue_pause(call->queue, &call->request, true, &call->page, &call->error);
}

static void handle_resume(RequestCall *call)
{
    queue_pause(call->queue, &call->request, false, &call->page, &call->error);
}

static void handle_move(RequestCall *call)
{
    const Surroundings *caller = require_spawner(call);
    if (caller)
        queue_move(call->queue, &call->request, caller, &call->page, &call->error);
}

static void handle_collect(RequestCall *call)
{
    Retention retention = {0};
    Removed removed;
    char *const *ids = call->request.ids;
    if (!message_take(call->message, retention_fields, &retention))
        error_set(&call->error, ERROR_USAGE, "the request makes no sense");
    else if (queue_collect(call->queue, &call->request, &retention, &removed, &call->page,
                           &call->error) &&
             (call->page.more || (ids && *ids) ||
              watch_forget(call->daemon->watch, retention.history, &removed.learned_runs,
                           &call->error)))
        message_add(call->reply, removed_fields, &removed);
    if (!call->error && !call->page.more && retention.forget && call->daemon->forget)
        call->daemon->forget(call->daemon->forget_data);
}

static void handle_status(RequestCall *call)
{
    g_auto(StatusView) view = queue_status(call->queue);
    message_add(call->reply, status_view_fields, &view);
}

static void handle_watch(RequestCall *call)
{
    WatchRules rules;
    if (message_take(call->message, watch_rules_fields, &rules))
        watch_set_rules(call->daemon->watch, &rules, &call->error);
    else
        error_set(&call->error, ERROR_USAGE, "the request makes no sense");
}

/* The number is the predictor. With all, young processes are listed; with progress, the load is
 * forecast. */
static void handle_eta(RequestCall *call)
{
    const Request *request = &call->request;
    EtaQuery query = {request->ids, (EtaPredictor)CLAMP(request->number, 0, ETA_ALL), request->all,
                      clock_steady()};
    g_auto(WatchView) view = {0};
    g_autoptr(GArray) processes = watch_eta(call->daemon->watch, &query, &view, &call->error);
    if (!processes)
        return;
    message_add(call->reply, watch_view_fields, &view);
    if (request->progress) {
        LoadView loads[FORECAST_HORIZONS];
        queue_forecast_load(call->queue, &view, call->daemon->settings->margin, loads);
        for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++)
            message_add(call->reply, load_view_fields, &loads[horizon]);
    }
    for (guint i = 0; i < processes->len; i++)
        message_add(call->reply, process_view_fields, &g_array_index(processes, ProcessView, i));
}

static void handle_stop(RequestCall *call)
{
    daemon_leave(call->daemon, LEAVE_FOR_GOOD);
}

static void handle_yield(RequestCall *call)
{
    if (call->daemon->stays)
        error_set(&call->error, ERROR_FAILED, "a daemon is running already; `brim stop` ends it");
    else
        daemon_leave(call->daemon, LEAVE_FOR_ANOTHER);
}

static void handle_hello(RequestCall *call)
{
    callers_greet(call->daemon->callers, call->peer, call->message);
    answer_otherwise(call);
}

static const struct {
    const char *verb;
    void (*handle)(RequestCall *call);
    bool has_pages;
} verbs[] = {
    {"hello", handle_hello, false},   {"add", handle_add, false},
    {"extend", handle_extend, true},  {"follow", handle_follow, false},
    {"order", handle_order, false},   {"succeeded", handle_succeeded, true},
    {"list", handle_list, false},     {"show", handle_show, false},
    {"wait", handle_wait, true},      {"await", handle_await, true},
    {"cancel", handle_cancel, true},  {"retry", handle_retry, true},
    {"pause", handle_pause, true},    {"resume", handle_resume, true},
    {"move", handle_move, true},      {"collect", handle_collect, true},
    {"status", handle_status, false}, {"stop", handle_stop, false},
    {"watch", handle_watch, false},   {"eta", handle_eta, false},
    {"yield", handle_yield, false},   {"select", handle_select, true},
    {"batch", handle_batch, false},   {"edit", handle_edit, true},
    {"drain", handle_drain, false},   {"groups", handle_groups, false},
    {"exec", handle_exec, false},     {"ended", handle_ended, false},
    {"built", handle_built, false},   {"plan", handle_plan, false},
};

static void handle(RequestCall *call, size_t verb)
{
    queue_save(call->queue);
    verbs[verb].handle(call);
    if (!call->reply || !verbs[verb].has_pages)
        return;
    g_autoptr(Message) rest = call->reply;
    call->reply = message_new(message_verb(rest));
    message_add(call->reply, page_fields, &call->page);
    message_append(call->reply, rest);
}

void requests_handle(Daemon *daemon, Peer *peer, Message *message)
{
    RequestCall call = {daemon, daemon->queue, peer, message, .reply = message_new("ok")};
    size_t i = 0;
    while (i < G_N_ELEMENTS(verbs) && !g_str_equal(verbs[i].verb, message_verb(message)))
        i++;
    /* An empty reply is enough, since its header tells the client this daemon's protocol. */
    if (message_protocol(message) > PROTOCOL)
        daemon_leave(daemon, LEAVE_FOR_ANOTHER);
    else if (message_protocol(message) == PROTOCOL && i < G_N_ELEMENTS(verbs) &&
             message_take(message, request_fields, &call.request))
        handle(&call, i);
    else
        error_set(&call.error, ERROR_USAGE, "the request makes no sense");
    if (call.reply)
        reply_send(call.queue, peer, call.reply, call.error);
    message_destroy(call.reply);
    request_clear(&call.request);
    g_clear_error(&call.error);
}
