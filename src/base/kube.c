#include "base/kube.h"

#include <math.h>
#include <string.h>

static KubeAmount *amount_named(const KubeResources *resources, const char *name)
{
    for (size_t i = 0; i < resources->extended_count; i++)
        if (g_str_equal(resources->extended[i].name, name))
            return &resources->extended[i];
    return NULL;
}

double kube_extended(const KubeResources *resources, const char *name)
{
    const KubeAmount *found = amount_named(resources, name);
    return found ? found->amount : NAN;
}

void kube_extended_set(KubeResources *resources, const char *name, double amount)
{
    KubeAmount *found = amount_named(resources, name);
    if (found) {
        found->amount = amount;
        return;
    }
    resources->extended = g_renew(KubeAmount, resources->extended, resources->extended_count + 1);
    resources->extended[resources->extended_count++] = (KubeAmount){g_strdup(name), amount};
}

void kube_resources_clear(KubeResources *resources)
{
    for (size_t i = 0; i < resources->extended_count; i++)
        g_free(resources->extended[i].name);
    g_free(resources->extended);
    *resources = (KubeResources){0};
}

const char *kube_label(const KubeMeta *meta, const char *key)
{
    return g_environ_getenv(meta->labels, key);
}

const char *kube_annotation(const KubeMeta *meta, const char *key)
{
    return g_environ_getenv(meta->annotations, key);
}

bool kube_pod_is_finished(const KubePod *pod)
{
    return pod->phase == KUBE_SUCCEEDED || pod->phase == KUBE_FAILED;
}

static void clear_meta(KubeMeta *meta)
{
    g_free(meta->name);
    g_free(meta->namespace);
    g_free(meta->uid);
    g_free(meta->version);
    g_strfreev(meta->labels);
    g_strfreev(meta->annotations);
}

static void clear_node(void *data)
{
    KubeNode *node = data;
    clear_meta(&node->meta);
    kube_resources_clear(&node->capacity);
    kube_resources_clear(&node->allocatable);
    g_free(node->address);
    g_free(node->instance_type);
}

static void clear_pod(void *data)
{
    KubePod *pod = data;
    clear_meta(&pod->meta);
    g_free(pod->node);
    g_free(pod->owner_kind);
    g_free(pod->owner);
    g_free(pod->workload_kind);
    g_free(pod->workload);
    kube_resources_clear(&pod->requests);
    for (size_t i = 0; i < pod->container_count; i++) {
        g_free(pod->containers[i].name);
        kube_resources_clear(&pod->containers[i].requests);
        kube_resources_clear(&pod->containers[i].limits);
    }
    g_free(pod->containers);
}

KubeNode *kube_node_new(void)
{
    KubeNode *node = g_atomic_rc_box_new0(KubeNode);
    node->meta.created = node->meta.deleted = NAN;
    return node;
}

KubePod *kube_pod_new(void)
{
    KubePod *pod = g_atomic_rc_box_new0(KubePod);
    pod->meta.created = pod->meta.deleted = pod->scheduled = pod->started = NAN;
    return pod;
}

KubeNode *kube_node_ref(const KubeNode *node)
{
    return g_atomic_rc_box_acquire((KubeNode *)node);
}

KubePod *kube_pod_ref(const KubePod *pod)
{
    return g_atomic_rc_box_acquire((KubePod *)pod);
}

void kube_node_unref(KubeNode *node)
{
    if (node)
        g_atomic_rc_box_release_full(node, clear_node);
}

void kube_pod_unref(KubePod *pod)
{
    if (pod)
        g_atomic_rc_box_release_full(pod, clear_pod);
}

#define DIGITS "0123456789"

/* The length of a signed number with no exponent; 0 if there is none. */
static size_t number_length(const char *text)
{
    size_t sign = *text == '+' || *text == '-';
    size_t whole = strspn(text + sign, DIGITS);
    size_t point = text[sign + whole] == '.';
    size_t fraction = strspn(text + sign + whole + point, DIGITS);
    return whole + fraction ? sign + whole + point + fraction : 0;
}

static bool is_exponent(const char *text)
{
    if (*text != 'e' && *text != 'E')
        return false;
    const char *digits = text + 1 + (text[1] == '+' || text[1] == '-');
    return *digits && !digits[strspn(digits, DIGITS)];
}

/* A decimal suffix becomes an exponent, so that 100m is the double nearest to 0.1. */
static const struct {
    const char *suffix;
    const char *exponent;
    int bits;
} suffixes[] = {
    {"", "", 0},     {"m", "e-3", 0}, {"Mi", "", 20},  {"Gi", "", 30},
    {"Ki", "", 10},  {"Ti", "", 40},  {"Pi", "", 50},  {"Ei", "", 60},
    {"k", "e3", 0},  {"M", "e6", 0},  {"G", "e9", 0},  {"T", "e12", 0},
    {"P", "e15", 0}, {"E", "e18", 0}, {"u", "e-6", 0}, {"n", "e-9", 0},
};

double kube_quantity(const char *text)
{
    size_t length = number_length(text);
    if (!length)
        return NAN;
    double value = is_exponent(text + length) ? g_ascii_strtod(text, NULL) : NAN;
    for (size_t i = 0; isnan(value) && i < G_N_ELEMENTS(suffixes); i++) {
        if (!g_str_equal(text + length, suffixes[i].suffix))
            continue;
        g_autofree char *digits = g_strndup(text, length);
        g_autofree char *number = g_strconcat(digits, suffixes[i].exponent, NULL);
        value = ldexp(g_ascii_strtod(number, NULL), suffixes[i].bits);
    }
    return value;
}
