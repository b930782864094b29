#include "drivers/slurm/agent_endpoint.h"

#include <math.h>

#include "drivers/slurm/eta.h"
#include "drivers/slurm/setup.h"
#include "io/host/clock.h"
#include "io/net/address.h"
#include "io/net/signed.h"
#include "io/report/json.h"

#define SAMPLES_PREFIX "brim samples 1 "
/* Samples are stale after this many of their agent's intervals. A judgement: two posts may be
 * lost. */
#define MISSED_POSTS 3
/* How long a node's address is cached. A judgement: addresses seldom change. */
#define ADDRESS_SECONDS 600
/* A bound on memory: ten times the running jobs of bench/slurm. */
#define MOST_SAMPLES 2000000

struct AgentEndpoint {
    Advisor *advisor;
    const char *munge_socket;
    HttpServer *server;
    GHashTable *addresses; /* by host name */
    double addresses_since;
};

char *endpoint_samples_text(const char *node, double interval, const GArray *uses)
{
    GString *text = g_string_new("");
    g_string_printf(text, SAMPLES_PREFIX "%s %g", node, interval);
    for (guint i = 0; i < MIN(uses->len, ENDPOINT_MOST_JOBS); i++)
        g_string_append_printf(text, "\n%d %.4g", g_array_index(uses, JobUse, i).job,
                               g_array_index(uses, JobUse, i).cores);
    return g_string_free(text, false);
}

static bool comes_from(AgentEndpoint *endpoint, const struct sockaddr *peer, const char *host)
{
    if (clock_steady() > endpoint->addresses_since + ADDRESS_SECONDS) {
        g_hash_table_remove_all(endpoint->addresses);
        endpoint->addresses_since = clock_steady();
    }
    char **addresses = g_hash_table_lookup(endpoint->addresses, host);
    /* A look-up that found nothing may work the next time. */
    if (!addresses || !*addresses)
        g_hash_table_insert(endpoint->addresses, g_strdup(host), addresses = address_look_up(host));
    g_autofree char *own = address_of_peer(peer);
    return g_strv_contains((const char *const *)addresses, own);
}

static void keep_samples(Advisor *advisor, const char *node, double interval, char *lines)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&advisor->lock);
    for (size_t count = 0;
         lines && count < ENDPOINT_MOST_JOBS && g_hash_table_size(advisor->samples) < MOST_SAMPLES;
         count++) {
        char *line = strsep(&lines, "\n"), *job = strsep(&line, " "), *end = NULL;
        double cores = line ? g_ascii_strtod(line, &end) : NAN;
        if (!(cores >= 0 && cores < 1e6) || end == line || strlen(job) > 10)
            continue;
        g_autofree char *key = g_strconcat(node, "/", job, NULL);
        Samples *samples = g_hash_table_lookup(advisor->samples, key);
        if (!samples)
            g_hash_table_insert(advisor->samples, g_steal_pointer(&key),
                                samples = g_new0(Samples, 1));
        usage_window_add(&samples->window, cores, cores, NULL);
        samples->stale_at = clock_unix() + MISSED_POSTS * interval;
        samples->is_new = true;
    }
}

static void take_samples(AgentEndpoint *endpoint, const HttpRequest *request, int64_t uid,
                         char *text, HttpResponse *response)
{
    Advisor *advisor = endpoint->advisor;
    char *head = strsep(&text, "\n"), *name = strsep(&head, " ");
    double interval = head ? g_ascii_strtod(head, NULL) : 0;
    g_mutex_lock(&advisor->lock);
    bool is_trusted = setup_trusts(advisor->state, uid);
    const SlurmNode *node = slurm_node(advisor->state, name);
    g_autofree char *host = node ? g_strdup(node->address) : NULL;
    g_mutex_unlock(&advisor->lock);
    if (!is_trusted)
        http_refuse(response, 403, "samples must be signed by root or SlurmUser");
    else if (!host || !(interval > 0 && interval <= ENDPOINT_MOST_INTERVAL))
        http_refuse(response, 400, "Slurm has no node '%.60s', or the interval is over %d seconds",
                    name, ENDPOINT_MOST_INTERVAL);
    else if (!comes_from(endpoint, request->peer, host))
        http_refuse(response, 403, "the samples of %s must come from its own address, %s", name,
                    host);
    else
        keep_samples(advisor, name, interval, text);
}

/* One id gets an object, and else it is an array. */
static void answer_eta(Advisor *advisor, int64_t uid, const char *list, HttpResponse *response)
{
    g_auto(GStrv) ids = g_strsplit(list, " ", -1);
    g_mutex_lock(&advisor->lock);
    double age = clock_unix() - advisor->state->time;
    EtaQuery *query = eta_prepare(advisor, &(EtaRequest){ids, uid, true, clock_unix()});
    g_mutex_unlock(&advisor->lock);
    json_t *etas = eta_answer(query),
           *one = g_strv_length(ids) == 1 ? json_array_get(etas, 0) : NULL;
    if (one && !json_object_get(one, "state")) {
        http_refuse(response, 404, "no such job is waiting or running, as of %.0f seconds ago",
                    age);
    } else {
        json_append(response->body, json_incref(one ? one : etas));
        response->type = "application/json";
    }
    json_decref(etas);
}

static void handle(const HttpRequest *request, HttpResponse *response, void *data)
{
    AgentEndpoint *endpoint = data;
    bool is_samples = g_str_equal(request->path, ENDPOINT_SAMPLES_PATH);
    g_mutex_lock(&endpoint->advisor->lock);
    bool is_ready = endpoint->advisor->state != NULL;
    g_autofree char *socket = endpoint->munge_socket || !is_ready
                                  ? g_strdup(endpoint->munge_socket)
                                  : setup_munge_socket(endpoint->advisor->state);
    g_mutex_unlock(&endpoint->advisor->lock);
    if (!is_ready) {
        http_refuse(response, 503, "brim has not reached the controller yet");
        return;
    }
    if (g_str_equal(request->path, "/healthz")) {
        g_string_assign(response->body, "ok\n");
        return;
    }
    if (!g_str_equal(request->method, "POST") ||
        (!is_samples && !g_str_equal(request->path, ENDPOINT_ETA_PATH))) {
        http_refuse(response, 404, "there is no such route");
        return;
    }
    int64_t uid = -1;
    g_autoptr(GError) error = NULL;
    g_autofree char *text = signed_open(socket, request->body, &uid, &error);
    const char *prefix = is_samples ? SAMPLES_PREFIX : ENDPOINT_ETA_PREFIX;
    if (!text || !g_str_has_prefix(text, prefix))
        http_refuse(response, 403, "the request is not signed for this: %s",
                    text ? "it is for something else" : error->message);
    else if (is_samples)
        take_samples(endpoint, request, uid, text + strlen(prefix), response);
    else
        answer_eta(endpoint->advisor, uid, text + strlen(prefix), response);
}

AgentEndpoint *endpoint_open(Advisor *advisor, const char *address, const char *munge_socket,
                             GError **error)
{
    g_autoptr(AgentEndpoint) endpoint = g_new(AgentEndpoint, 1);
    *endpoint = (AgentEndpoint){
        advisor, munge_socket, NULL,
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_strfreev), 0};
    endpoint->server = http_listen(&(HttpSetup){address, handle, .data = endpoint}, error);
    return endpoint->server ? g_steal_pointer(&endpoint) : NULL;
}

void endpoint_destroy(AgentEndpoint *endpoint)
{
    if (endpoint) {
        http_destroy(endpoint->server);
        g_hash_table_unref(endpoint->addresses);
    }
    g_free(endpoint);
}

const char *endpoint_address(const AgentEndpoint *endpoint)
{
    return http_address(endpoint->server);
}
