#include "io/formats/labels.h"

#include "base/command.h"

#define CLUSTER " cluster cluster_name cluster_id k8s_cluster k8s_cluster_name kubernetes_cluster "
/* Where a target has a label of its own, Prometheus renames that of the series to exported_. */
#define NAMESPACE " exported_namespace namespace k8s_namespace_name "
#define POD " exported_pod pod pod_name k8s_pod_name "
#define CONTAINER " exported_container container container_name k8s_container_name "
#define MACHINE " exported_node node k8s_node_name instance "

/* The value of the first of these labels that has one; else "". */
static const char *label(GHashTable *labels, const char *names)
{
    /* A large cluster's reply comes here millions of times, so this allocates nothing. */
    char name[32];
    for (const char *at = names; *at;) {
        size_t length = 0;
        for (; *at && *at != ' ' && length < sizeof name - 1; at++)
            name[length++] = *at;
        name[length] = '\0';
        at += *at == ' ';
        if (!length)
            continue;
        const char *value = g_hash_table_lookup(labels, name);
        if (value && *value)
            return value;
    }
    return "";
}

/* The values of all labels that do not merely split up one task's use. */
static char *join_others(GHashTable *labels)
{
    GString *joined = g_string_new("");
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(labels), (GCompareFunc)strcmp);
    for (const GList *name = names; name; name = name->next)
        if (!command_word_in(name->data, " __name__ cpu core mode resource unit" CLUSTER))
            g_string_append_printf(joined, "%s%s", joined->len ? "/" : "",
                                   (const char *)g_hash_table_lookup(labels, name->data));
    return g_string_free(joined->len ? joined : g_string_append(joined, "all"), false);
}

/* "web-7d9f8b6c5-x2x4k" and "web-0" are both "web": what a controller adds has a digit, or no
 * vowel. */
static char *workload_of(const char *pod)
{
    char *name = g_strdup(pod);
    for (char *dash; (dash = strrchr(name, '-')) && dash > name &&
                     (strpbrk(dash, G_CSET_DIGITS) || !strpbrk(dash, "aeiou"));)
        *dash = '\0';
    return name;
}

ContainerLabels labels_of_container(GHashTable *labels)
{
    /* Beside exported_pod, a plain container label is the exporter's own. */
    const char *container =
        label(labels, *label(labels, "exported_pod") ? "exported_container" : CONTAINER);
    return (ContainerLabels){label(labels, CLUSTER),
                             label(labels, MACHINE),
                             label(labels, NAMESPACE),
                             label(labels, POD),
                             container,
                             label(labels, "id")};
}

char *labels_container_names(void)
{
    g_autoptr(GString) names = g_string_new("id" CLUSTER MACHINE NAMESPACE POD CONTAINER);
    g_string_replace(names, "  ", " ", 0);
    return g_strdelimit(g_strdup(g_strchomp(names->str)), " ", ',');
}

static void name_pod(Meaning *meaning, GHashTable *labels)
{
    ContainerLabels own = labels_of_container(labels);
    const char *space = own.namespace, *pod = own.pod, *container = own.container;
    char *whole = g_strconcat(space, *space ? "/" : "", pod, NULL);
    g_autofree char *workload = workload_of(pod);
    meaning->task = *container ? g_strconcat(whole, "/", container, NULL) : whole;
    meaning->pod = *container ? whole : NULL;
    meaning->name = g_strconcat(space, "/", workload, "/", container, NULL);
}

static void name_cgroup(Meaning *meaning, GHashTable *labels)
{
    const char *own = label(labels, "name id cgroup"), *path = label(labels, "id cgroup");
    if (*label(labels, POD)) {
        name_pod(meaning, labels);
        /* The kubelet repeats cAdvisor's series without their cgroups. */
        meaning->distance = !*path;
    } else if (*own) {
        meaning->task = g_strconcat(meaning->machine, *meaning->machine ? ":" : "", own, NULL);
        meaning->name = g_strdup(label(labels, "image name id cgroup"));
    } else {
        meaning->task = join_others(labels);
        meaning->name = g_strdup(label(labels, "container job"));
    }
    if (*path == '/')
        meaning->cgroup = g_strconcat(meaning->machine, ":", path[1] ? path : "", NULL);
}

Meaning labels_meaning(GHashTable *labels, MetricRole given)
{
    const char *metric = label(labels, "__name__"), *job = label(labels, "jobid slurmjobid");
    Meaning meaning = {metric_kind(metric, label(labels, "resource"), given), g_strdup(metric),
                       g_strdup(label(labels, CLUSTER)),
                       .machine = g_strdup(label(labels, MACHINE))};
    if (command_word_in(label(labels, "mode"), " idle iowait steal "))
        meaning.kind.role = METRIC_ROLES;
    const char *step = *job ? label(labels, "step") : "", *task = *job ? label(labels, "task") : "";
    if (*job) {
        meaning.task = g_strdup(job);
        meaning.name = g_strdup(label(labels, "user username"));
        /* A Slurm job's own series includes its steps', and a step's includes its tasks'. */
        meaning.distance = *task ? 2 : *step != '\0';
    } else {
        name_cgroup(&meaning, labels);
    }
    /* A container that restarts gets a new cgroup, and the old one lingers for some minutes. */
    const char *id = label(labels, "id");
    meaning.part = meaning.kind.role == METRIC_CPU
                       ? g_strjoin(" ", *id ? id : meaning.machine, label(labels, "cpu core"),
                                   label(labels, "mode"), step, task, NULL)
                   : meaning.kind.role == METRIC_MEMORY ? g_strjoin(" ", step, task, NULL)
                                                        : g_strdup("");
    return meaning;
}

void meaning_clear(Meaning *meaning)
{
    g_free(meaning->metric);
    g_free(meaning->cluster);
    g_free(meaning->task);
    g_free(meaning->name);
    g_free(meaning->machine);
    g_free(meaning->part);
    g_free(meaning->pod);
    g_free(meaning->cgroup);
}
