#include "drivers/kube/credentials.h"

#include <math.h>

#include "drivers/kube/objects.h"
#include "io/host/clock.h"
#include "io/host/command.h"
#include "io/report/json.h"

/* A judgement: a plugin that takes more seconds waits for someone to log in. */
#define PLUGIN_SECONDS 60.0

struct Credentials {
    const Kubeconfig *config;
    GMutex lock;
    FetchAccess issued; /* the token or certificate that the plugin last gave */
    double expiry;      /* of that, in Unix seconds */
};

Credentials *credentials_new(const Kubeconfig *config)
{
    Credentials *credentials = g_new0(Credentials, 1);
    credentials->config = config;
    g_mutex_init(&credentials->lock);
    return credentials;
}

void credentials_destroy(Credentials *credentials)
{
    if (!credentials)
        return;
    fetch_access_clear(&credentials->issued);
    g_mutex_clear(&credentials->lock);
    g_free(credentials);
}

static json_t *json_of_cluster(const Kubeconfig *config, GBytes *authority)
{
    size_t size = 0;
    const guchar *pem = authority ? g_bytes_get_data(authority, &size) : NULL;
    g_autofree char *encoded = pem ? g_base64_encode(pem, size) : NULL;
    const char *extra = config->plugin.cluster_config;
    return json_pack("{ss ss* ss* ss* sb so*}", "server", config->server, "tls-server-name",
                     config->server_name, "certificate-authority-data", encoded, "proxy-url",
                     config->proxy, "insecure-skip-tls-verify", config->is_unverified, "config",
                     extra ? json_loads(extra, JSON_DECODE_ANY, NULL) : NULL);
}

static GString *run_plugin(const Kubeconfig *config, GBytes *authority, GError **error)
{
    const KubeconfigPlugin *plugin = &config->plugin;
    g_autofree char *program = g_find_program_in_path(*plugin->argv);
    if (!program) {
        error_set(error, ERROR_USAGE, "there is no program %s%s%s", *plugin->argv,
                  plugin->install_hint ? ". " : "",
                  plugin->install_hint ? g_strchomp(plugin->install_hint) : "");
        return NULL;
    }
    g_autoptr(GString) info = g_string_new("KUBERNETES_EXEC_INFO=");
    json_append(info, json_pack("{ss ss s{sb so*}}", "apiVersion", plugin->api_version, "kind",
                                "ExecCredential", "spec", "interactive", false, "cluster",
                                plugin->wants_cluster ? json_of_cluster(config, authority) : NULL));
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)plugin->variables);
    g_strv_builder_add(builder, info->str);
    g_auto(GStrv) variables = g_strv_builder_end(builder);
    return host_command_for_secret((const char *const *)plugin->argv,
                                   (const char *const *)variables, PLUGIN_SECONDS, error);
}

static GBytes *bytes_of(const char *text)
{
    return *text ? g_bytes_new(text, strlen(text)) : NULL;
}

static bool ask_plugin(Credentials *credentials, GBytes *authority, GError **error)
{
    const KubeconfigPlugin *plugin = &credentials->config->plugin;
    g_autoptr(GString) output = run_plugin(credentials->config, authority, error);
    if (!output)
        return false;
    json_auto_t *answer = json_loadb(output->str, output->len, 0, NULL);
    const char *token = kube_text(answer, "status.token"),
               *certificate = kube_text(answer, "status.clientCertificateData"),
               *key = kube_text(answer, "status.clientKeyData");
    if (!g_str_equal(kube_text(answer, "apiVersion"), plugin->api_version))
        return error_set(error, ERROR_FAILED, "%s printed no ExecCredential of %s", *plugin->argv,
                         plugin->api_version);
    if (!*certificate != !*key || (!*token && !*key))
        return error_set(error, ERROR_FAILED,
                         "%s gave neither a token nor a certificate with a key", *plugin->argv);
    fetch_access_clear(&credentials->issued);
    credentials->issued = (FetchAccess){.token = *token ? g_strdup(token) : NULL,
                                        .certificate = bytes_of(certificate),
                                        .key = bytes_of(key)};
    double expiry = kube_time(answer, "status.expirationTimestamp");
    credentials->expiry = isnan(expiry) ? INFINITY : expiry;
    return true;
}

static bool get_issued(Credentials *credentials, GBytes *authority, FetchAccess *access,
                       GError **error)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&credentials->lock);
    if (clock_unix() >= credentials->expiry && !ask_plugin(credentials, authority, error)) {
        g_prefix_error(error, "the exec plugin of %s: ", credentials->config->origin);
        return false;
    }
    *access = fetch_access_copy(&credentials->issued);
    return true;
}

static bool get_stated(const Kubeconfig *config, FetchAccess *access, GError **error)
{
    g_autoptr(GBytes) token = NULL;
    if (!kubeconfig_item_read(&config->token, &token, error) ||
        !kubeconfig_item_read(&config->certificate, &access->certificate, error) ||
        !kubeconfig_item_read(&config->key, &access->key, error))
        return false;
    if (!token)
        return true;
    access->token = g_strndup(g_bytes_get_data(token, NULL), g_bytes_get_size(token));
    return (access->token && *g_strstrip(access->token)) ||
           error_set(error, ERROR_FAILED, "the token of %s is empty", config->origin);
}

bool credentials_get(Credentials *credentials, FetchAccess *access, GError **error)
{
    const Kubeconfig *config = credentials->config;
    g_autoptr(GBytes) authority = NULL;
    *access = (FetchAccess){0};
    if (!kubeconfig_item_read(&config->authority, &authority, error) ||
        !(config->plugin.argv ? get_issued(credentials, authority, access, error)
                              : get_stated(config, access, error))) {
        fetch_access_clear(access);
        return false;
    }
    access->authority = g_steal_pointer(&authority);
    access->server_name = g_strdup(config->server_name);
    /* kubectl leaves it to a SOCKS proxy to look names up, which curl calls socks5h. */
    access->proxy = config->proxy && g_str_has_prefix(config->proxy, "socks5:")
                        ? g_strconcat("socks5h", strchr(config->proxy, ':'), NULL)
                        : g_strdup(config->proxy);
    access->is_unverified = config->is_unverified;
    return true;
}

static bool is_same_user(const FetchAccess *a, const FetchAccess *b)
{
    return !g_strcmp0(a->token, b->token) &&
           (a->certificate && b->certificate ? g_bytes_equal(a->certificate, b->certificate)
                                             : a->certificate == b->certificate);
}

bool credentials_renew(Credentials *credentials, const FetchAccess *refused)
{
    g_mutex_lock(&credentials->lock);
    /* Otherwise another thread has renewed them already. */
    if (is_same_user(&credentials->issued, refused))
        credentials->expiry = 0;
    g_mutex_unlock(&credentials->lock);
    g_auto(FetchAccess) access = {0};
    return credentials_get(credentials, &access, NULL) && !is_same_user(&access, refused);
}
