#include "daemon/requests.h"

#include "daemon/followers.h"
#include "daemon/reply.h"
#include "daemon/waiters.h"
#include "host/clock.h"

typedef struct {
    Daemon *daemon;
    Queue *queue;
    Peer *peer;
    Message *message;
    Request request;
    Message *reply; /* a handler that answers by other means clears it */
    GError *error;
} Call;

static void answer_otherwise(Call *call)
{
    g_clear_pointer(&call->reply, message_destroy);
}

static Job *take_job(void *message)
{
    g_autoptr(Job) job = job_new();
    return message_take(message, job_order_fields, job) ? g_steal_pointer(&job) : NULL;
}

static void follow(Call *call, int64_t batch, bool from_start)
{
    bool answered = reply_send(call->queue, call->peer, call->reply, NULL);
    answer_otherwise(call);
    if (!answered)
        return;
    followers_add(call->daemon->followers, call->peer, batch, call->request.progress);
    queue_follow_run(call->queue, batch, from_start);
}

static void handle_add(Call *call)
{
    g_autoptr(Batch) batch = batch_new();
    g_auto(Receipt) receipt = {0};
    message_take(call->message, batch_fields, batch);
    if (!queue_add(call->queue, batch, (const char *const *)call->request.environment, take_job,
                   call->message, &receipt, &call->error))
        return;
    message_add(call->reply, receipt_fields, &receipt);
    if (batch->attached)
        follow(call, receipt.id, receipt.repeated);
}

static void handle_follow(Call *call)
{
    follow(call, call->request.number, true);
}

static void handle_order(Call *call)
{
    followers_order(call->daemon->followers, call->peer, (RunOrder)call->request.number);
    answer_otherwise(call);
}

static void add_command(const JobView *job, void *reply)
{
    /* One that succeeded with a reason had its output cut. */
    if (!job->reason)
        message_add(reply, command_view_fields, &(CommandView){job->command});
}

static void handle_succeeded(Call *call)
{
    queue_list_succeeded(call->queue, call->request.number, add_command, call->reply);
}

static void handle_list(Call *call)
{
    queue_list(call->queue, call->request.number, call->request.all, reply_add_job, call->reply);
}

static void show_each(Call *call, Detail detail)
{
    for (char **id = call->request.ids; id && *id && !call->error; id++)
        queue_show(call->queue, request_id(*id), detail, reply_add_job, call->reply, &call->error);
}

static void handle_show(Call *call)
{
    show_each(call, call->request.all ? DETAIL_PREDICTIONS : DETAIL_FACTS);
}

static void wait_for_ends(Call *call, bool reports)
{
    show_each(call, DETAIL_FACTS);
    if (call->error)
        return;
    waiters_add(call->daemon->waiters, call->peer, call->request.ids, reports);
    answer_otherwise(call);
}

static void handle_wait(Call *call)
{
    wait_for_ends(call, true);
}

static void handle_await(Call *call)
{
    wait_for_ends(call, false);
}

static void handle_cancel(Call *call)
{
    queue_cancel(call->queue, &call->request, reply_add_job, call->reply, &call->error);
}

static void handle_retry(Call *call)
{
    queue_retry(call->queue, &call->request, &call->error);
}

static void handle_pause(Call *call)
{
    queue_pause(call->queue, &call->request, &call->error);
}

static void handle_resume(Call *call)
{
    queue_resume(call->queue, &call->request, &call->error);
}

static void handle_collect(Call *call)
{
    Retention retention = {0};
    Removed removed;
    char *const *ids = call->request.ids;
    if (!message_take(call->message, retention_fields, &retention))
        error_set(&call->error, ERROR_USAGE, "the request makes no sense");
    else if (queue_collect(call->queue, ids, &retention, &removed, &call->error) &&
             ((ids && *ids) || watch_forget(call->daemon->watch, retention.history,
                                            &removed.learned_runs, &call->error)))
        message_add(call->reply, removed_fields, &removed);
    if (!call->error && retention.forget && call->daemon->forget)
        call->daemon->forget(call->daemon->forget_data);
}

static void handle_status(Call *call)
{
    g_auto(StatusView) view = queue_status(call->queue);
    message_add(call->reply, status_view_fields, &view);
}

static void handle_watch(Call *call)
{
    WatchRules rules;
    if (message_take(call->message, watch_rules_fields, &rules))
        watch_set_rules(call->daemon->watch, &rules, &call->error);
    else
        error_set(&call->error, ERROR_USAGE, "the request makes no sense");
}

/* The number is the predictor. With all, young processes are listed; with progress, the load is
 * forecast. */
static void handle_eta(Call *call)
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

static void handle_stop(Call *call)
{
    g_main_loop_quit(call->daemon->loop);
}

static void handle_yield(Call *call)
{
    if (call->daemon->stays)
        error_set(&call->error, ERROR_FAILED, "a daemon is running already; `brim stop` ends it");
    else
        handle_stop(call);
}

static const struct {
    const char *verb;
    void (*handle)(Call *call);
} verbs[] = {
    {"add", handle_add},         {"follow", handle_follow},
    {"order", handle_order},     {"succeeded", handle_succeeded},
    {"list", handle_list},       {"show", handle_show},
    {"wait", handle_wait},       {"await", handle_await},
    {"cancel", handle_cancel},   {"retry", handle_retry},
    {"pause", handle_pause},     {"resume", handle_resume},
    {"collect", handle_collect}, {"status", handle_status},
    {"stop", handle_stop},       {"watch", handle_watch},
    {"eta", handle_eta},         {"yield", handle_yield},
};

void requests_handle(Daemon *daemon, Peer *peer, Message *message)
{
    Call call = {daemon, daemon->queue, peer, message, .reply = message_new("ok")};
    size_t i = 0;
    while (i < G_N_ELEMENTS(verbs) && !g_str_equal(verbs[i].verb, message_verb(message)))
        i++;
    /* The header of an empty reply tells a client of another version what it has met. */
    if (message_protocol(message) > PROTOCOL)
        handle_stop(&call);
    else if (message_protocol(message) == PROTOCOL && i < G_N_ELEMENTS(verbs) &&
             message_take(message, request_fields, &call.request))
        verbs[i].handle(&call);
    else
        error_set(&call.error, ERROR_USAGE, "the request makes no sense");
    if (call.reply)
        reply_send(call.queue, peer, call.reply, call.error);
    message_destroy(call.reply);
    request_clear(&call.request);
    g_clear_error(&call.error);
}
