#include "drivers/kube/review.h"

#include "drivers/kube/list.h"
#include "drivers/kube/reclaim.h"
#include "io/host/clock.h"

/* A judgement: after this many of a source's troubles, the rest are only counted. */
#define MOST_TROUBLES 5

const char *const kube_step_names[KUBE_STEPS] = {"look", "serve"};

#define LEASE(verb)                                                                                \
    {                                                                                              \
        verb, "leases", "coordination.k8s.io", "kube-system", "brim", .step = KUBE_SERVE           \
    }
#define UNNEEDED(verb, resource)                                                                   \
    {                                                                                              \
        verb, resource, .step = KUBE_STEPS                                                         \
    }

static const KubeRight known_rights[] = {
    {"list", "nodes", .step = KUBE_LOOK},
    {"list", "pods", .step = KUBE_LOOK},
    {"watch", "nodes", .step = KUBE_SERVE},
    {"watch", "pods", .step = KUBE_SERVE},
    {"patch", "nodes/status", .step = KUBE_SERVE},
    LEASE("get"),
    LEASE("create"),
    LEASE("update"),
    {"get", "nodes/metrics", .step = KUBE_SERVE},
    /* Those that a role for a tool like brim is most often given, and that can do harm. */
    UNNEEDED("get", "nodes/proxy"),
    UNNEEDED("create", "nodes/proxy"),
    UNNEEDED("patch", "nodes"),
    UNNEEDED("update", "nodes"),
    UNNEEDED("delete", "nodes"),
    UNNEEDED("create", "pods"),
    UNNEEDED("patch", "pods"),
    UNNEEDED("update", "pods"),
    UNNEEDED("delete", "pods"),
    UNNEEDED("create", "pods/binding"),
    UNNEEDED("create", "pods/eviction"),
    UNNEEDED("create", "pods/exec"),
    UNNEEDED("get", "secrets"),
    UNNEEDED("list", "secrets"),
    {"update", "leases", "coordination.k8s.io", "kube-system", .step = KUBE_STEPS},
};

char *kube_right_text(const KubeRight *right)
{
    return g_strdup_printf("%s %s%s%s%s%s", right->verb, right->resource, right->name ? "/" : "",
                           right->name ? right->name : "", right->namespace ? " in " : "",
                           right->namespace ? right->namespace : "");
}

void kube_review_clear(KubeReview *review)
{
    g_clear_pointer(&review->version, g_free);
    g_clear_pointer(&review->rights, g_array_unref);
    g_clear_pointer(&review->warnings, g_ptr_array_unref);
    for (KubeStep step = 0; step < KUBE_STEPS; step++)
        g_clear_pointer(&review->blockers[step], g_ptr_array_unref);
}

static bool ask_right(KubeClient *client, KubeRight *right, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(right->resource, "/", 2);
    json_auto_t *question =
        json_pack("{s{s{ss ss ss* ss* ss* ss*}}}", "spec", "resourceAttributes", "verb",
                  right->verb, "resource", parts[0], "subresource", parts[1], "group", right->group,
                  "namespace", right->namespace, "name", right->name);
    json_auto_t *answer = kube_create(
        client, "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", question, error);
    right->is_held = json_is_true(kube_member(answer, "status.allowed"));
    return answer;
}

/* Takes the text, which holds for the steps from the first on. */
static void block(KubeReview *review, KubeStep first, char *text)
{
    for (KubeStep step = first; step < KUBE_STEPS; step++)
        g_ptr_array_add(review->blockers[step], g_strdup(text));
    g_free(text);
}

static bool review_rights(KubeClient *client, bool asks_kubelets, KubeReview *review,
                          GError **error)
{
    g_autoptr(GString) unneeded = g_string_new("");
    bool reaches_kubelets = false;
    for (size_t i = 0; i < G_N_ELEMENTS(known_rights); i++) {
        KubeRight right = known_rights[i];
        if (!asks_kubelets && g_str_equal(right.resource, "nodes/metrics"))
            right.step = KUBE_STEPS;
        if (!ask_right(client, &right, error))
            return false;
        g_autofree char *text = kube_right_text(&right);
        if (right.step < KUBE_STEPS || right.is_held)
            g_array_append_val(review->rights, right);
        if (!right.is_held)
            block(review, right.step, g_strconcat("the right to ", text, NULL));
        else if (right.step == KUBE_STEPS)
            g_string_append_printf(unneeded, "%s%s", unneeded->len ? ", " : "", text);
        reaches_kubelets |= right.is_held && g_str_equal(right.resource, "nodes/proxy");
    }
    if (unneeded->len)
        g_ptr_array_add(
            review->warnings,
            g_strdup_printf("This account has rights that brim does not need: %s.%s", unneeded->str,
                            reaches_kubelets ? " nodes/proxy also runs commands in any pod." : ""));
    return true;
}

static void count_samples(const GPtrArray *nodes, const KubeUsage *usage, KubeReview *review)
{
    double oldest = clock_unix() - reclaim_default_rules().stale;
    g_autoptr(GHashTable) sampled = g_hash_table_new(g_str_hash, g_str_equal);
    const GArray *kinds[] = {usage->nodes, usage->containers};
    for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
        for (guint i = 0; i < kinds[kind]->len; i++) {
            const KubeSample *sample = &g_array_index(kinds[kind], KubeSample, i);
            if (sample->time >= oldest)
                g_hash_table_add(sampled, (char *)sample->node);
            review->sampled_containers += sample->time >= oldest && *sample->container;
        }
    }
    for (guint i = 0; i < nodes->len; i++)
        if (g_hash_table_contains(sampled, ((const KubeNode *)nodes->pdata[i])->meta.name))
            review->sampled_nodes++;
}

static void review_usage(const GPtrArray *nodes, UsageSource *source, KubeReview *review)
{
    KubeStep first = usage_source_prometheus(source) ? KUBE_LOOK : KUBE_SERVE;
    g_autoptr(GArray) targets = usage_nodes_of(nodes);
    g_autoptr(GError) error = NULL;
    g_autoptr(KubeUsage) usage = usage_source_read(source, (const UsageNode *)(void *)targets->data,
                                                   targets->len, FETCH_SECONDS, &error);
    if (!usage) {
        block(review, first, g_strconcat("usage: ", error->message, NULL));
        return;
    }
    count_samples(nodes, usage, review);
    for (guint i = 0; i < MIN(usage->troubles->len, MOST_TROUBLES); i++)
        g_ptr_array_add(review->warnings, g_strdup(usage->troubles->pdata[i]));
    if (usage->troubles->len > MOST_TROUBLES)
        g_ptr_array_add(review->warnings, g_strdup_printf("There are %u more of that kind.",
                                                          usage->troubles->len - MOST_TROUBLES));
    if (!review->sampled_nodes && !review->sampled_containers)
        block(review, first,
              g_strdup_printf("samples of the last %g minutes from %s",
                              reclaim_default_rules().stale / 60, usage_source_name(source)));
}

static bool review_trust(KubeClient *client, KubeReview *review, GError **error)
{
    g_auto(FetchAccess) access = {0};
    if (!kube_client_access(client, &access, error))
        return false;
    if (access.is_unverified || g_str_has_prefix(kube_client_server(client), "http:"))
        g_ptr_array_add(
            review->warnings,
            g_strdup_printf("The API server is not verified, since the kubeconfig has %s.",
                            access.is_unverified ? "insecure-skip-tls-verify"
                                                 : "a URL without https"));
    return true;
}

bool kube_review(KubeClient *client, UsageSource *source, KubeReview *review, GError **error)
{
    *review = (KubeReview){.rights = g_array_new(false, false, sizeof(KubeRight)),
                           .warnings = g_ptr_array_new_with_free_func(g_free)};
    for (KubeStep step = 0; step < KUBE_STEPS; step++)
        review->blockers[step] = g_ptr_array_new_with_free_func(g_free);
    bool asks_kubelets = !usage_source_prometheus(source);
    json_auto_t *version = kube_get(client, "/version", error);
    if (!version || !review_trust(client, review, error) ||
        !review_rights(client, asks_kubelets, review, error))
        return false;
    review->version = g_strdup(kube_text(version, "gitVersion"));
    if (asks_kubelets)
        g_ptr_array_add(review->blockers[KUBE_LOOK],
                        g_strdup("--prometheus URL, since kubelets keep no history"));
    g_autoptr(GError) cause = NULL;
    g_autoptr(GPtrArray) nodes = kube_list(client, KUBE_NODES, &kube_node_kind, &cause);
    if (nodes) {
        review->nodes = nodes->len;
        review_usage(nodes, source, review);
    } else if (!g_error_matches(cause, KUBE_ERROR, KUBE_FORBIDDEN)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    return true;
}
