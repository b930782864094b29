#include "drivers/kube/list.h"

/* The objects in a page, as with kubectl. */
#define PAGE_OBJECTS 500
/* A judgement: a list that expires so often takes longer than the server keeps its history. */
#define MOST_ATTEMPTS 3

static void *parse_node(const json_t *object, GError **error)
{
    return kube_node_parse(object, error);
}

static void *parse_pod(const json_t *object, GError **error)
{
    return kube_pod_parse(object, error);
}

static void *keep_json(const json_t *object, GError **error G_GNUC_UNUSED)
{
    return json_incref((json_t *)object);
}

static void drop_json(void *object)
{
    json_decref(object);
}

const KubeKind kube_node_kind = {parse_node, (GDestroyNotify)kube_node_unref};
const KubeKind kube_pod_kind = {parse_pod, (GDestroyNotify)kube_pod_unref};
const KubeKind kube_json_kind = {keep_json, drop_json};

const char *const *kube_unused_keys(const KubeKind *kind)
{
    return kind == &kube_node_kind || kind == &kube_pod_kind ? kube_unparsed_keys : NULL;
}

char *kube_path_with(const char *path, const char *query, const char *key, const char *value)
{
    GString *whole = g_string_new(path);
    g_string_append_printf(whole, "%c%s", strchr(path, '?') ? '&' : '?', query);
    if (*value) {
        g_string_append_printf(whole, "&%s=", key);
        g_string_append_uri_escaped(whole, value, NULL, false);
    }
    return g_string_free(whole, false);
}

static json_t *read_page(KubeClient *client, Fetcher *fetcher, const char *path,
                         const KubeKind *kind, const char *token, GError **error)
{
    g_autofree char *url =
        kube_path_with(path, "limit=" G_STRINGIFY(PAGE_OBJECTS), "continue", token);
    g_auto(FetchResponse) response = {0};
    if (!kube_send(client, fetcher, &(FetchRequest){.url = url}, &response, error))
        return NULL;
    json_auto_t *page = kube_answer(client, response.body, kube_unused_keys(kind), error);
    if (!page)
        return NULL;
    const json_t *items = json_object_get(page, "items");
    if (!json_is_array(items) && !json_is_null(items))
        error_set(error, ERROR_FAILED, "%s gave no list for %s", kube_client_server(client), path);
    else if (*token && g_str_equal(token, kube_text(page, "metadata.continue")))
        error_set(error, ERROR_FAILED, "%s gave one page twice", kube_client_server(client));
    else
        return json_incref(page);
    return NULL;
}

static GPtrArray *read_pages(KubeClient *client, Fetcher *fetcher, const char *path,
                             const KubeKind *kind, char **version, GError **error)
{
    g_autoptr(GPtrArray) objects = g_ptr_array_new_with_free_func(kind->unref);
    g_autofree char *token = g_strdup("");
    for (;;) {
        json_auto_t *page = read_page(client, fetcher, path, kind, token, error);
        if (!page)
            return NULL;
        const json_t *items = json_object_get(page, "items");
        for (size_t i = 0; i < json_array_size(items); i++) {
            void *object = kind->parse(json_array_get(items, i), error);
            if (!object)
                return NULL;
            g_ptr_array_add(objects, object);
        }
        g_free(token);
        token = g_strdup(kube_text(page, "metadata.continue"));
        if (!*token) {
            *version = g_strdup(kube_text(page, "metadata.resourceVersion"));
            return g_steal_pointer(&objects);
        }
    }
}

GPtrArray *kube_list_with(KubeClient *client, Fetcher *fetcher, const char *path,
                          const KubeKind *kind, char **version, GError **error)
{
    for (int attempt = 1;; attempt++) {
        g_autoptr(GError) cause = NULL;
        GPtrArray *objects = read_pages(client, fetcher, path, kind, version, &cause);
        if (objects)
            return objects;
        if (attempt == MOST_ATTEMPTS || !g_error_matches(cause, KUBE_ERROR, KUBE_GONE)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
    }
}

GPtrArray *kube_list(KubeClient *client, const char *path, const KubeKind *kind, GError **error)
{
    g_autoptr(Fetcher) fetcher = fetcher_new();
    g_autofree char *version = NULL;
    return kube_list_with(client, fetcher, path, kind, &version, error);
}
