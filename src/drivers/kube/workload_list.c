#include "drivers/kube/workload_list.h"

#include "drivers/kube/list.h"

/* Most of an object's size is its managed fields and its annotations. */
static void *keep_spec(const json_t *object, GError **error G_GNUC_UNUSED)
{
    return json_pack("{s{ss ss} sO*}", "metadata", "name", kube_text(object, "metadata.name"),
                     "namespace", kube_text(object, "metadata.namespace"), "spec",
                     kube_member(object, "spec"));
}

static void drop_spec(void *object)
{
    json_decref(object);
}

static const KubeKind spec_kind = {keep_spec, drop_spec};

static GPtrArray *list_in(KubeClient *client, const char *group, const char *namespace,
                          const char *plural, const KubeKind *kind, GError **error)
{
    g_autoptr(GString) path = g_string_new(group);
    if (namespace)
        g_string_append_uri_escaped(g_string_append(path, "/namespaces/"), namespace, NULL, false);
    g_string_append_printf(path, "/%s", plural);
    return kube_list(client, path->str, kind, error);
}

static bool add_pods(Workloads *workloads, KubeClient *client, const char *namespace,
                     GError **error)
{
    g_autoptr(GPtrArray) pods =
        list_in(client, "/api/v1", namespace, "pods", &kube_pod_kind, error);
    for (guint i = 0; pods && i < pods->len; i++)
        workloads_add_pod(workloads, pods->pdata[i]);
    return pods != NULL;
}

Workloads *workloads_list_pods(KubeClient *client, const char *namespace, GError **error)
{
    g_autoptr(Workloads) workloads = workloads_new();
    return add_pods(workloads, client, namespace, error) ? g_steal_pointer(&workloads) : NULL;
}

Workloads *workloads_list(KubeClient *client, const char *namespace, GError **error)
{
    g_autoptr(GPtrArray) ranges =
        list_in(client, "/api/v1", namespace, "limitranges", &spec_kind, error);
    if (!ranges)
        return NULL;
    g_autoptr(Workloads) workloads = workloads_new();
    for (const WorkloadKind *kind = workload_kinds; kind->name; kind++) {
        g_autoptr(GPtrArray) objects =
            list_in(client, kind->group, namespace, kind->plural, &spec_kind, error);
        if (!objects)
            return NULL;
        for (guint i = 0; i < objects->len; i++)
            workloads_add_controller(workloads, kind, objects->pdata[i], ranges);
    }
    if (!add_pods(workloads, client, namespace, error))
        return NULL;
    g_autoptr(GPtrArray) autoscalers = list_in(client, "/apis/autoscaling/v2", namespace,
                                               "horizontalpodautoscalers", &spec_kind, error);
    for (guint i = 0; autoscalers && i < autoscalers->len; i++)
        workloads_add_autoscaler(workloads, autoscalers->pdata[i]);
    return autoscalers ? g_steal_pointer(&workloads) : NULL;
}
