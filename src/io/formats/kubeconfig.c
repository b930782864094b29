#include "io/formats/kubeconfig.h"

#include "io/formats/text.h"
#include "io/formats/yaml_file.h"

#define PLUGIN_API "client.authentication.k8s.io/"

static void clear_item(KubeconfigItem *item)
{
    g_bytes_unref(item->data);
    g_free(item->path);
}

void kubeconfig_clear(Kubeconfig *config)
{
    g_free(config->origin);
    g_free(config->server);
    g_free(config->server_name);
    g_free(config->proxy);
    g_free(config->namespace);
    clear_item(&config->authority);
    clear_item(&config->certificate);
    clear_item(&config->key);
    clear_item(&config->token);
    g_strfreev(config->plugin.argv);
    g_strfreev(config->plugin.variables);
    g_free(config->plugin.api_version);
    g_free(config->plugin.install_hint);
    g_free(config->plugin.cluster_config);
    *config = (Kubeconfig){0};
}

bool kubeconfig_item_read(const KubeconfigItem *item, GBytes **bytes, GError **error)
{
    GString *text = item->path ? text_read(item->path, KUBECONFIG_MOST_BYTES, error) : NULL;
    *bytes = text ? g_string_free_to_bytes(text) : item->data ? g_bytes_ref(item->data) : NULL;
    return text || !item->path;
}

static bool is_stated(const KubeconfigItem *item)
{
    return item->data || item->path;
}

/* The entry of one list that has this name, if it has one. */
static bool find_in_list(YamlValue list, const char *name, YamlValue *found, GError **error)
{
    if (!yaml_expect(list, YAML_SEQUENCE_NODE, error))
        return false;
    for (size_t i = 0; i < yaml_length(list); i++) {
        YamlValue entry = yaml_item(list, i);
        g_autofree char *its_name = NULL;
        if (!yaml_expect(entry, YAML_MAPPING_NODE, error) ||
            !yaml_text(yaml_member(entry, "name"), &its_name, error))
            return false;
        if (g_strcmp0(its_name, name))
            continue;
        if (found->node)
            return yaml_refuse(entry, error, "two %s are named '%s'", list.key, name);
        *found = entry;
    }
    return true;
}

/* Looks for a cluster, context or user. Sets entry to the first of that name, and body to what
 * that says. Either may be absent. */
static bool find(const GPtrArray *files, const char *kind, const char *name, YamlValue *entry,
                 YamlValue *body, GError **error)
{
    g_autofree char *plural = g_strconcat(kind, "s", NULL);
    *entry = (YamlValue){0};
    for (guint i = 0; i < files->len && !entry->node; i++)
        if (!find_in_list(yaml_member(yaml_root(files->pdata[i]), plural), name, entry, error))
            return false;
    *body = entry->node ? yaml_member(*entry, kind) : (YamlValue){files->pdata[0], NULL, kind};
    return yaml_expect(*body, YAML_MAPPING_NODE, error);
}

/* The cluster or user that a context names. */
static bool follow(const GPtrArray *files, YamlValue context, const char *kind, YamlValue *entry,
                   YamlValue *body, GError **error)
{
    YamlValue reference = yaml_member(context, kind);
    g_autofree char *name = NULL;
    *entry = *body = (YamlValue){context.file, NULL, kind};
    return yaml_text(reference, &name, error) &&
           (!name || (find(files, kind, name, entry, body, error) &&
                      (entry->node ||
                       yaml_refuse(reference, error, "there is no %s named '%s'", kind, name))));
}

/* A path counts from the folder of the file that has it. */
static char *resolve(YamlValue place, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(yaml_path(place)),
                    *absolute = g_canonicalize_filename(folder, NULL);
    return g_canonicalize_filename(path, absolute);
}

static bool is_pem(GBytes *bytes)
{
    size_t size = 0;
    const void *data = g_bytes_get_data(bytes, &size);
    return size && memmem(data, size, "-----BEGIN ", strlen("-----BEGIN "));
}

/* Sets the item's path if the value has one, and then bytes to what that file has. */
static bool read_path(YamlValue value, KubeconfigItem *item, GBytes **bytes, GError **error)
{
    g_autofree char *path = NULL;
    if (!yaml_text(value, &path, error))
        return false;
    if (!path)
        return true;
    item->path = resolve(value, path);
    if (kubeconfig_item_read(item, bytes, NULL))
        return true;
    /* The path is not quoted, since it may be a secret under the wrong key. */
    return yaml_refuse(value, error, "the file that %s names %s", value.key,
                       g_file_test(item->path, G_FILE_TEST_EXISTS) ? "cannot be read"
                                                                   : "does not exist");
}

static bool read_pem(YamlValue body, const char *key, KubeconfigItem *item, GError **error)
{
    g_autofree char *data_key = g_strconcat(key, "-data", NULL), *encoded = NULL;
    YamlValue file = yaml_member(body, key), data = yaml_member(body, data_key);
    g_autoptr(GBytes) bytes = NULL;
    if (!yaml_text(data, &encoded, error) || !read_path(file, item, &bytes, error))
        return false;
    if (bytes && encoded)
        return yaml_refuse(data, error, "%s and %s exclude each other", key, data_key);
    if (bytes && !is_pem(bytes))
        return yaml_refuse(file, error, "%s is not in the PEM format", item->path);
    if (!encoded)
        return true;
    size_t size = 0;
    guchar *decoded = g_base64_decode(encoded, &size);
    item->data = g_bytes_new_take(decoded, size);
    return is_pem(item->data) || yaml_refuse(data, error, "%s is not PEM in base64", data_key);
}

static bool has_scheme(const char *url, const char *const *schemes)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
    return uri && g_uri_get_host(uri) && *g_uri_get_host(uri) && !g_uri_get_query(uri) &&
           !g_uri_get_fragment(uri) && g_strv_contains(schemes, g_uri_get_scheme(uri));
}

static bool read_server(YamlValue entry, YamlValue cluster, Kubeconfig *config, GError **error)
{
    YamlValue server = yaml_member(cluster, "server");
    g_autofree char *text = NULL;
    if (!yaml_text(server, &text, error))
        return false;
    if (!text)
        return yaml_refuse(entry, error, "this cluster has no server");
    config->server = g_strconcat(strstr(text, "://") ? "" : "https://", text, NULL);
    while (g_str_has_suffix(config->server, "/"))
        config->server[strlen(config->server) - 1] = '\0';
    return has_scheme(config->server, (const char *[]){"https", "http", NULL}) ||
           yaml_refuse(server, error, "server must be a URL, such as https://host:6443");
}

static bool read_cluster(YamlValue cluster, Kubeconfig *config, GError **error)
{
    YamlValue proxy = yaml_member(cluster, "proxy-url"),
              unverified = yaml_member(cluster, "insecure-skip-tls-verify");
    if (!yaml_text(yaml_member(cluster, "tls-server-name"), &config->server_name, error) ||
        !yaml_text(proxy, &config->proxy, error) ||
        !yaml_flag(unverified, &config->is_unverified, error) ||
        !read_pem(cluster, "certificate-authority", &config->authority, error))
        return false;
    if (config->is_unverified && is_stated(&config->authority))
        return yaml_refuse(unverified, error, "%s and a certificate authority exclude each other",
                           unverified.key);
    if (config->proxy &&
        !has_scheme(config->proxy, (const char *[]){"http", "https", "socks5", NULL}))
        return yaml_refuse(proxy, error, "proxy-url must be a URL of http, https or socks5");
    return true;
}

/* Adds each item as it is, or with pairs as NAME=VALUE. */
static bool read_words(YamlValue list, bool has_pairs, GStrvBuilder *words, GError **error)
{
    if (!yaml_expect(list, YAML_SEQUENCE_NODE, error))
        return false;
    for (size_t i = 0; i < yaml_length(list); i++) {
        YamlValue item = yaml_item(list, i);
        g_autofree char *name = NULL, *value = NULL;
        if (!yaml_text(has_pairs ? yaml_member(item, "value") : item, &value, error) ||
            !yaml_text(yaml_member(item, "name"), &name, error))
            return false;
        if (has_pairs && !name)
            return yaml_refuse(item, error, "each item of %s needs a name", list.key);
        g_autofree char *word = g_strconcat(name ? name : "", name ? "=" : "", value, NULL);
        g_strv_builder_add(words, word);
    }
    return true;
}

static bool read_cluster_config(YamlValue cluster, KubeconfigPlugin *plugin, GError **error)
{
    YamlValue entry = {0};
    if (!find_in_list(yaml_member(cluster, "extensions"), PLUGIN_API "exec", &entry, error))
        return false;
    g_autoptr(GString) json = g_string_new("");
    if (entry.node && !yaml_append_json(yaml_member(entry, "extension"), json, error))
        return false;
    plugin->cluster_config = entry.node ? g_strdup(json->str) : NULL;
    return true;
}

static bool read_plugin(YamlValue exec, YamlValue cluster, KubeconfigPlugin *plugin, GError **error)
{
    g_autofree char *command = NULL, *mode = NULL;
    if (!yaml_expect(exec, YAML_MAPPING_NODE, error) ||
        !yaml_text(yaml_member(exec, "command"), &command, error) ||
        !yaml_text(yaml_member(exec, "interactiveMode"), &mode, error) ||
        !yaml_text(yaml_member(exec, "apiVersion"), &plugin->api_version, error) ||
        !yaml_text(yaml_member(exec, "installHint"), &plugin->install_hint, error) ||
        !yaml_flag(yaml_member(exec, "provideClusterInfo"), &plugin->wants_cluster, error))
        return false;
    if (!command)
        return yaml_refuse(exec, error, "exec has no command");
    if (g_strcmp0(plugin->api_version, PLUGIN_API "v1") &&
        g_strcmp0(plugin->api_version, PLUGIN_API "v1beta1"))
        return yaml_refuse(exec, error, "exec needs apiVersion " PLUGIN_API "v1 or v1beta1");
    if (!g_strcmp0(mode, "Always"))
        return yaml_refuse(yaml_member(exec, "interactiveMode"), error,
                           "this plugin needs a terminal, and brim gives it none");
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new(), variables = g_strv_builder_new();
    g_autofree char *program = strchr(command, '/') ? resolve(exec, command) : g_strdup(command);
    g_strv_builder_add(argv, program);
    if (!read_words(yaml_member(exec, "args"), false, argv, error) ||
        !read_words(yaml_member(exec, "env"), true, variables, error))
        return false;
    plugin->argv = g_strv_builder_end(argv);
    plugin->variables = g_strv_builder_end(variables);
    return !plugin->wants_cluster || read_cluster_config(cluster, plugin, error);
}

/* To pass over one of these would be to act as someone else than the file means. */
static bool check_supported(YamlValue user, GError **error)
{
    static const char *const keys[] = {"as",       "as-uid",   "as-groups",
                                       "username", "password", "auth-provider"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        YamlValue value = yaml_member(user, keys[i]);
        g_autofree char *text = NULL;
        yaml_text(value, &text, NULL);
        if (text || yaml_length(value) || (value.node && value.node->type == YAML_MAPPING_NODE))
            return yaml_refuse(value, error,
                               "brim does not support '%s'; use a token, a client certificate or "
                               "an exec plugin",
                               keys[i]);
    }
    return true;
}

static bool read_user(YamlValue user, YamlValue cluster, Kubeconfig *config, GError **error)
{
    g_autofree char *token = NULL;
    g_autoptr(GBytes) unused = NULL;
    if (!check_supported(user, error) ||
        !read_pem(user, "client-certificate", &config->certificate, error) ||
        !read_pem(user, "client-key", &config->key, error) ||
        !yaml_text(yaml_member(user, "token"), &token, error) ||
        !read_path(yaml_member(user, "tokenFile"), &config->token, &unused, error))
        return false;
    if (is_stated(&config->certificate) != is_stated(&config->key))
        return yaml_refuse(user, error, "a client certificate and its key must come together");
    if (token && !config->token.path)
        config->token.data = g_bytes_new(token, strlen(token));
    YamlValue exec = yaml_member(user, "exec");
    return !exec.node || is_stated(&config->token) || is_stated(&config->certificate) ||
           read_plugin(exec, cluster, &config->plugin, error);
}

static bool read_context(const GPtrArray *files, YamlValue entry, YamlValue context,
                         Kubeconfig *config, GError **error)
{
    YamlValue cluster_entry, cluster, user_entry, user;
    return yaml_text(yaml_member(context, "namespace"), &config->namespace, error) &&
           follow(files, context, "cluster", &cluster_entry, &cluster, error) &&
           (cluster_entry.node || yaml_refuse(entry, error, "this context names no cluster")) &&
           read_server(cluster_entry, cluster, config, error) &&
           read_cluster(cluster, config, error) &&
           follow(files, context, "user", &user_entry, &user, error) &&
           read_user(user, cluster, config, error);
}

bool kubeconfig_read(const char *const *paths, const char *context, Kubeconfig *config,
                     GError **error)
{
    *config = (Kubeconfig){0};
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)yaml_file_destroy);
    g_autofree char *name = g_strdup(context), *all = g_strjoinv(", ", (char **)paths);
    YamlValue current = {0}, entry, body;
    for (; *paths; paths++) {
        YamlFile *file = yaml_file_read(*paths, KUBECONFIG_MOST_BYTES, error);
        if (!file)
            return false;
        g_ptr_array_add(files, file);
        if (!yaml_expect(yaml_root(file), YAML_MAPPING_NODE, error))
            return false;
        if (name)
            continue;
        current = yaml_member(yaml_root(file), "current-context");
        if (!yaml_text(current, &name, error))
            return false;
    }
    if (!name)
        return error_set(error, ERROR_USAGE, "%s: there is no current-context; use --context", all);
    if (!find(files, "context", name, &entry, &body, error))
        return false;
    if (!entry.node)
        return context
                   ? error_set(error, ERROR_USAGE, "%s: there is no context named '%s'", all, name)
                   : yaml_refuse(current, error, "there is no context named '%s'", name);
    config->origin = g_strdup_printf("context %s of %s", name, yaml_path(entry));
    return read_context(files, entry, body, config, error);
}

bool kubeconfig_of_account(const char *folder, const char *host, const char *port,
                           Kubeconfig *config, GError **error)
{
    *config = (Kubeconfig){.origin = g_strdup("the pod's service account"),
                           .server = g_strdup_printf(
                               strchr(host, ':') ? "https://[%s]:%s" : "https://%s:%s", host, port),
                           .authority.path = g_build_filename(folder, "ca.crt", NULL),
                           .token.path = g_build_filename(folder, "token", NULL)};
    g_autofree char *path = g_build_filename(folder, "namespace", NULL);
    g_autoptr(GString) namespace = text_read(path, KUBECONFIG_MOST_BYTES, NULL);
    config->namespace = namespace ? g_strdup(g_strstrip(namespace->str)) : NULL;
    return g_file_test(config->token.path, G_FILE_TEST_EXISTS) ||
           error_set(error, ERROR_USAGE,
                     "there is no kubeconfig, and this pod has no service account's token in %s",
                     folder);
}
