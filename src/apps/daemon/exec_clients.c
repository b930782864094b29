#include "apps/daemon/exec_clients.h"

#include <math.h>

#include "apps/daemon/callers.h"

/* Any more are told to ask later, which leaves connections for other commands. */
#define MOST_CLIENTS (SERVER_MAX_PEERS * 3 / 4)

struct ExecClients {
    Daemon *daemon;
    GHashTable *peers; /* by job */
    GHashTable *jobs;  /* by peer */
    guint heartbeat;
};

ExecClients *exec_clients_new(Daemon *daemon)
{
    ExecClients clients = {daemon, g_hash_table_new(g_int64_hash, g_int64_equal),
                           g_hash_table_new_full(NULL, NULL, NULL, g_free), 0};
    return g_memdup2(&clients, sizeof clients);
}

void exec_clients_destroy(ExecClients *clients)
{
    if (!clients)
        return;
    g_clear_handle_id(&clients->heartbeat, g_source_remove);
    g_hash_table_unref(clients->peers);
    g_hash_table_unref(clients->jobs);
    g_free(clients);
}

/* The answer is a Receipt with an ExecAnswer for its id. */
static void tell(Peer *peer, ExecAnswer answer, char *warning)
{
    g_autoptr(Message) message = message_new("answer");
    message_add(message, receipt_fields, &(Receipt){answer, warning, false});
    peer_send(peer, message);
}

static gboolean on_heartbeat(void *data)
{
    ExecClients *clients = data;
    GHashTableIter each;
    g_hash_table_iter_init(&each, clients->jobs);
    for (void *peer; g_hash_table_iter_next(&each, &peer, NULL);)
        if (!peer_is_behind(peer))
            tell(peer, EXEC_WAIT, NULL);
    clients->heartbeat = g_hash_table_size(clients->jobs) ? clients->heartbeat : 0;
    return clients->heartbeat != 0;
}

static void admit(ExecClients *clients, Peer *peer, const ExecCall *call, GError **error)
{
    g_auto(Receipt) receipt = {0};
    if (g_hash_table_size(clients->jobs) >= MOST_CLIENTS && isnan(call->request->started)) {
        tell(peer, EXEC_ASK_LATER, NULL);
    } else if (queue_exec(clients->daemon->queue, call, &receipt, error)) {
        int64_t *id = g_memdup2(&receipt.id, sizeof receipt.id);
        g_hash_table_insert(clients->jobs, peer, id);
        g_hash_table_insert(clients->peers, id, peer);
        tell(peer, EXEC_WAIT, receipt.warning);
        if (!clients->heartbeat)
            clients->heartbeat =
                g_timeout_add(EXEC_HEARTBEAT_SECONDS * 1000, on_heartbeat, clients);
    }
}

void exec_clients_add(ExecClients *clients, Peer *peer, Message *message, GError **error)
{
    ExecRequest request = {0};
    g_autoptr(Batch) batch = batch_new();
    g_autoptr(Job) job = job_new();
    ExecCall call = {&request, batch, job, callers_find(clients->daemon->callers, peer),
                     peer_pid(peer)};
    if (call.caller && !g_hash_table_contains(clients->jobs, peer) &&
        message_take(message, exec_request_fields, &request) &&
        message_take(message, batch_fields, batch) && message_take(message, job_order_fields, job))
        admit(clients, peer, &call, error);
    else
        error_set(error, ERROR_USAGE, "the request makes no sense");
    fields_clear(exec_request_fields, &request);
}

void exec_clients_answer(ExecClients *clients, int64_t job, ExecAnswer answer)
{
    Peer *peer = g_hash_table_lookup(clients->peers, &job);
    if (peer)
        tell(peer, answer, NULL);
}

void exec_clients_end(ExecClients *clients, const Peer *peer, const ExecResult *result)
{
    const int64_t *known = g_hash_table_lookup(clients->jobs, peer);
    if (!known)
        return;
    int64_t id = *known;
    g_hash_table_remove(clients->peers, &id);
    g_hash_table_remove(clients->jobs, peer);
    queue_end_exec(clients->daemon->queue, id, result);
}
