#include "formats/labels.h"

#include "model/command.h"

static const char *label(GHashTable *labels, const char *name, const char *older_name)
{
    const char *value = g_hash_table_lookup(labels, name);
    value = (value && *value) || !older_name ? value : g_hash_table_lookup(labels, older_name);
    return value ? value : "";
}

static MetricRole role_of(GHashTable *labels, MetricRole given)
{
    const char *name = label(labels, "__name__", NULL), *resource = label(labels, "resource", NULL);
    bool is_memory = strstr(name, "memory") || g_str_equal(resource, "memory");
    if (*resource && !is_memory && !g_str_equal(resource, "cpu"))
        return METRIC_ROLES;
    if (*resource && (given != METRIC_CPU || !*name))
        return is_memory ? METRIC_MEMORY_REQUEST : METRIC_REQUEST;
    if (given != METRIC_CPU)
        return given;
    if (strstr(name, "request"))
        return is_memory                          ? METRIC_MEMORY_REQUEST
               : *resource || strstr(name, "cpu") ? METRIC_REQUEST
                                                  : METRIC_ROLES;
    if (command_word_in(name, " container_memory_working_set_bytes container_memory_usage_bytes"
                              " container_memory_rss process_resident_memory_bytes "))
        return METRIC_MEMORY;
    bool is_use = !*name || strstr(name, "cpu_usage") || strstr(name, "cpu_seconds");
    bool is_idle = command_word_in(label(labels, "mode", NULL), " idle iowait steal ");
    return is_use && !is_idle ? METRIC_CPU : METRIC_ROLES;
}

/* The values of all labels that do not merely split up one task's use. */
static char *join_others(GHashTable *labels)
{
    GString *joined = g_string_new("");
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(labels), (GCompareFunc)strcmp);
    for (const GList *name = names; name; name = name->next)
        if (!command_word_in(name->data, " __name__ cpu mode resource unit "))
            g_string_append_printf(joined, "%s%s", joined->len ? "/" : "",
                                   label(labels, name->data, NULL));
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

static void name_task(Meaning *meaning, GHashTable *labels)
{
    const char *space = label(labels, "namespace", NULL), *pod = label(labels, "pod", "pod_name");
    const char *container = label(labels, "container", "container_name");
    const char *own = label(labels, "name", "id");
    if (*pod) {
        char *whole = g_strconcat(space, *space ? "/" : "", pod, NULL);
        g_autofree char *workload = workload_of(pod);
        meaning->task = *container ? g_strconcat(whole, "/", container, NULL) : whole;
        meaning->pod = *container ? whole : NULL;
        meaning->name = g_strconcat(space, "/", workload, "/", container, NULL);
    } else if (*own) {
        meaning->task = g_strconcat(meaning->machine, *meaning->machine ? ":" : "", own, NULL);
        meaning->name =
            g_strdup(*label(labels, "image", NULL) ? label(labels, "image", NULL) : own);
    } else {
        meaning->task = join_others(labels);
        meaning->name = g_strdup(label(labels, "container", "job"));
    }
}

Meaning labels_meaning(GHashTable *labels, MetricRole given)
{
    const char *metric = label(labels, "__name__", NULL), *id = label(labels, "id", NULL);
    Meaning meaning = {.role = role_of(labels, given),
                       .is_named = *metric,
                       .is_counter = g_str_has_suffix(metric, "_total"),
                       .machine = g_strdup(label(labels, "node", "instance"))};
    name_task(&meaning, labels);
    /* A container that restarts gets a new cgroup, and the old one lingers for some minutes. */
    meaning.part = meaning.role == METRIC_CPU
                       ? g_strjoin(" ", *id ? id : meaning.machine, label(labels, "cpu", NULL),
                                   label(labels, "mode", NULL), NULL)
                       : g_strdup("");
    if (*id == '/')
        meaning.cgroup = g_strconcat(meaning.machine, ":", id[1] ? id : "", NULL);
    return meaning;
}

void meaning_clear(Meaning *meaning)
{
    g_free(meaning->task);
    g_free(meaning->name);
    g_free(meaning->machine);
    g_free(meaning->part);
    g_free(meaning->pod);
    g_free(meaning->cgroup);
}
