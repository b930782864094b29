#include "drivers/kube/client.h"

#include <math.h>

#include "drivers/kube/credentials.h"
#include "drivers/kube/lean_json.h"
#include "io/host/clock.h"
#include "io/report/json.h"

#define ACCOUNT_FOLDER "/var/run/secrets/kubernetes.io/serviceaccount"
/* The wait after a 429 that names none, as in client-go. */
#define RETRY_SECONDS 1.0

struct KubeClient {
    Kubeconfig config;
    Credentials *credentials;
    GAsyncQueue *idle; /* the Fetchers that no thread is using, with their connections */
    char *shown_server;
    double seconds;
};

GQuark kube_error_domain(void)
{
    return g_quark_from_static_string("brim-kube-status");
}

void kube_setup_clear(KubeSetup *setup)
{
    g_clear_pointer(&setup->kubeconfig, g_free);
    g_clear_pointer(&setup->context, g_free);
}

/* The files of $KUBECONFIG that exist, or else the one in the home folder if that does. */
static char **default_paths(const char *variable)
{
    g_autofree char *home = g_build_filename(g_get_home_dir(), ".kube", "config", NULL);
    g_auto(GStrv) named = g_strsplit(*variable ? variable : home, ":", *variable ? 0 : 1);
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    for (char **path = named; *path; path++)
        if (g_file_test(*path, G_FILE_TEST_EXISTS))
            g_strv_builder_add(paths, *path);
    return g_strv_builder_end(paths);
}

static bool read_config(const KubeSetup *setup, Kubeconfig *config, GError **error)
{
    if (setup->kubeconfig)
        return kubeconfig_read((const char *[]){setup->kubeconfig, NULL}, setup->context, config,
                               error);
    const char *variable = g_getenv("KUBECONFIG") ? g_getenv("KUBECONFIG") : "";
    g_auto(GStrv) paths = default_paths(variable);
    if (*paths)
        return kubeconfig_read((const char *const *)paths, setup->context, config, error);
    if (*variable)
        return error_set(error, ERROR_USAGE, "no file of KUBECONFIG exists: %s", variable);
    const char *host = g_getenv("KUBERNETES_SERVICE_HOST"),
               *port = g_getenv("KUBERNETES_SERVICE_PORT");
    if (host && *host && port && *port && !setup->context)
        return kubeconfig_of_account(ACCOUNT_FOLDER, host, port, config, error);
    return error_set(error, ERROR_USAGE,
                     "there is no ~/.kube/config; name a kubeconfig with --kubeconfig or "
                     "KUBECONFIG");
}

KubeClient *kube_client_open(const KubeSetup *setup, GError **error)
{
    g_autoptr(KubeClient) client = g_new0(KubeClient, 1);
    client->idle = g_async_queue_new_full((GDestroyNotify)fetcher_destroy);
    if (!read_config(setup, &client->config, error))
        return NULL;
    client->credentials = credentials_new(&client->config);
    client->shown_server = fetch_shown_url(client->config.server);
    client->seconds = setup->seconds > 0 ? setup->seconds : FETCH_SECONDS;
    return g_steal_pointer(&client);
}

void kube_client_destroy(KubeClient *client)
{
    if (!client)
        return;
    g_async_queue_unref(client->idle);
    credentials_destroy(client->credentials);
    kubeconfig_clear(&client->config);
    g_free(client->shown_server);
    g_free(client);
}

const char *kube_client_server(const KubeClient *client)
{
    return client->shown_server;
}

const char *kube_client_namespace(const KubeClient *client)
{
    return client->config.namespace ? client->config.namespace : "default";
}

const char *kube_client_origin(const KubeClient *client)
{
    return client->config.origin;
}

double kube_client_seconds(const KubeClient *client)
{
    return client->seconds;
}

bool kube_client_access(KubeClient *client, FetchAccess *access, GError **error)
{
    return credentials_get(client->credentials, access, error);
}

static bool is_plain(const KubeClient *client)
{
    return !g_ascii_strncasecmp(client->config.server, "http:", strlen("http:"));
}

static bool refuse(const KubeClient *client, const FetchAccess *access,
                   const FetchResponse *response, GError **error)
{
    json_auto_t *status = json_loadb(response->body->str, response->body->len, 0, NULL);
    g_autoptr(GString) message = g_string_new(kube_text(status, "message"));
    if (access->token)
        g_string_replace(message, access->token, "(the token)", 0);
    if (response->status == KUBE_UNAUTHORIZED && is_plain(client))
        g_string_assign(message, "it wants credentials, which brim sends only over https");
    else if (response->status == KUBE_UNAUTHORIZED)
        g_string_printf(message, "it does not accept the credentials of %s", client->config.origin);
    g_set_error(error, KUBE_ERROR, (int)response->status, "%s answered %u%s%.600s",
                client->shown_server, response->status, message->len ? ": " : "", message->str);
    return false;
}

bool kube_send(KubeClient *client, Fetcher *fetcher, const FetchRequest *request,
               FetchResponse *response, GError **error)
{
    g_autofree char *url = g_strconcat(client->config.server, request->url, NULL);
    double seconds = request->seconds > 0 ? request->seconds : client->seconds;
    double last_start = clock_steady() + client->seconds;
    for (bool has_renewed = false;; fetch_response_clear(response)) {
        g_auto(FetchAccess) access = {0};
        if (!credentials_get(client->credentials, &access, error))
            return false;
        FetchAccess sent = access;
        sent.token = is_plain(client) ? NULL : access.token;
        FetchRequest whole = *request;
        whole.url = url;
        whole.access = &sent;
        whole.accept = "application/json";
        whole.seconds = seconds;
        if (!fetch(fetcher, &whole, response, error))
            return false;
        if (response->status / 100 == 2)
            return true;
        if (response->status == KUBE_UNAUTHORIZED && !has_renewed &&
            credentials_renew(client->credentials, &access)) {
            has_renewed = true;
            continue;
        }
        double wait = isnan(response->retry_after) ? RETRY_SECONDS : response->retry_after;
        if (response->status != KUBE_TOO_MANY || clock_steady() + wait >= last_start ||
            !fetcher_rest(fetcher, wait))
            return refuse(client, &access, response, error);
    }
}

json_t *kube_answer(const KubeClient *client, const GString *text, const char *const *unused,
                    GError **error)
{
    json_t *answer = lean_json_load(text->str, text->len, unused);
    if (json_is_object(answer))
        return answer;
    json_decref(answer);
    error_set(error, ERROR_FAILED, "the answer of %s is not the JSON of a Kubernetes API server",
              client->shown_server);
    return NULL;
}

static json_t *call(KubeClient *client, FetchRequest request, const json_t *object, GError **error)
{
    g_autoptr(GString) body = g_string_new("");
    if (object) {
        json_append(body, json_incref((json_t *)object));
        request.body = body->str;
    }
    Fetcher *fetcher = g_async_queue_try_pop(client->idle);
    fetcher = fetcher ? fetcher : fetcher_new();
    g_auto(FetchResponse) response = {0};
    bool is_answered = kube_send(client, fetcher, &request, &response, error);
    g_async_queue_push_front(client->idle, fetcher);
    return is_answered ? kube_answer(client, response.body, NULL, error) : NULL;
}

json_t *kube_get(KubeClient *client, const char *path, GError **error)
{
    return call(client, (FetchRequest){.url = path}, NULL, error);
}

json_t *kube_create(KubeClient *client, const char *path, const json_t *object, GError **error)
{
    return call(client, (FetchRequest){path, "POST", .type = "application/json"}, object, error);
}

json_t *kube_update(KubeClient *client, const char *path, const json_t *object, GError **error)
{
    return call(client, (FetchRequest){path, "PUT", .type = "application/json"}, object, error);
}

json_t *kube_patch(KubeClient *client, const char *path, KubePatchType type, const json_t *patch,
                   GError **error)
{
    static const char *const types[] = {
        [KUBE_MERGE_PATCH] = "application/merge-patch+json",
        [KUBE_JSON_PATCH] = "application/json-patch+json",
        [KUBE_STRATEGIC_PATCH] = "application/strategic-merge-patch+json",
    };
    return call(client, (FetchRequest){path, "PATCH", .type = types[type]}, patch, error);
}

json_t *kube_delete(KubeClient *client, const char *path, GError **error)
{
    return call(client, (FetchRequest){.url = path, .method = "DELETE"}, NULL, error);
}
