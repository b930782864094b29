#include <stdio.h>

#include "apps/cli/commands.h"
#include "apps/cli/kube/options.h"
#include "apps/cli/kube/usage_options.h"
#include "base/units.h"
#include "drivers/kube/review.h"
#include "io/report/json.h"
#include "io/report/terminal.h"

static void print_lines(const char *start, const GPtrArray *lines)
{
    for (guint i = 0; i < lines->len; i++) {
        g_autofree char *text = terminal_safe(lines->pdata[i], 0);
        printf("%s%s\n", start, text);
    }
}

static void print_review(const KubeReview *review, const KubeClient *client,
                         const UsageSource *source)
{
    g_autoptr(GPtrArray) heading = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(heading,
                    g_strdup_printf("Kubernetes %s at %s, with %s.", review->version,
                                    kube_client_server(client), kube_client_origin(client)));
    if (review->nodes)
        g_ptr_array_add(heading,
                        g_strdup_printf("Usage from %s covers %s of %s nodes and %s "
                                        "container%s.",
                                        usage_source_name(source),
                                        units_count((double)review->sampled_nodes).text,
                                        units_count((double)review->nodes).text,
                                        units_count((double)review->sampled_containers).text,
                                        review->sampled_containers == 1 ? "" : "s"));
    print_lines("", heading);
    putchar('\n');
    for (KubeStep step = 0; step < KUBE_STEPS; step++) {
        printf("%-8s%s\n", kube_step_names[step],
               review->blockers[step]->len ? "cannot work yet" : "can work");
        print_lines("  needed: ", review->blockers[step]);
    }
    if (review->warnings->len)
        putchar('\n');
    print_lines("warning: ", review->warnings);
}

static json_t *json_of_lines(const GPtrArray *lines)
{
    json_t *list = json_array();
    for (guint i = 0; i < lines->len; i++)
        json_array_append_new(list, json_of_text(lines->pdata[i]));
    return list;
}

static json_t *json_of_review(const KubeReview *review, const KubeClient *client,
                              const UsageSource *source)
{
    json_t *steps = json_object(), *rights = json_array();
    for (KubeStep step = 0; step < KUBE_STEPS; step++)
        json_object_set_new(steps, kube_step_names[step],
                            json_pack("{sb so}", "works", !review->blockers[step]->len, "needed",
                                      json_of_lines(review->blockers[step])));
    for (guint i = 0; i < review->rights->len; i++) {
        const KubeRight *right = &g_array_index(review->rights, KubeRight, i);
        json_array_append_new(
            rights,
            json_pack("{ss ss ss? ss? ss? sb}", "verb", right->verb, "resource", right->resource,
                      "namespace", right->namespace, "name", right->name, "needed_for",
                      right->step < KUBE_STEPS ? kube_step_names[right->step] : NULL, "held",
                      right->is_held));
    }
    return json_pack("{so so so sI s{so sI sI} so so so}", "version", json_of_text(review->version),
                     "server", json_of_text(kube_client_server(client)), "config",
                     json_of_text(kube_client_origin(client)), "nodes", (json_int_t)review->nodes,
                     "usage", "source", json_of_text(usage_source_name(source)), "nodes",
                     (json_int_t)review->sampled_nodes, "containers",
                     (json_int_t)review->sampled_containers, "steps", steps, "rights", rights,
                     "warnings", json_of_lines(review->warnings));
}

int command_kube_check(char **argv, GError **error)
{
    gboolean as_json = false, asks_serve = false;
    g_auto(KubeSetup) setup = {0};
    g_auto(UsageSetup) usage_setup = {0};
    const GOptionEntry entries[] = {
        OPTION_FLAG("serve", 0, &asks_serve, "let the exit status say whether serve can work"),
        OPTIONS_KUBE(&setup),
        OPTIONS_USAGE(&usage_setup),
        OPTION_JSON(&as_json),
        {0}};
    const Usage usage = {
        "kube check [OPTION...]",
        "Say whether brim can look at a Kubernetes cluster and serve it, what it lacks, and which\n"
        "rights it has but does not need. It changes nothing. The exit status is 1 if looking\n"
        "cannot work.",
        {entries},
        false};
    g_autoptr(KubeClient) client =
        options_parse_none(&usage, argv, error) ? kube_client_open(&setup, error) : NULL;
    g_autoptr(UsageSource) source = client ? usage_source_open(&usage_setup, client, error) : NULL;
    g_auto(KubeReview) review = {0};
    if (!source || !kube_review(client, source, &review, error))
        return 0;
    if (as_json)
        json_print(json_of_review(&review, client, source));
    else
        print_review(&review, client, source);
    return review.blockers[asks_serve ? KUBE_SERVE : KUBE_LOOK]->len > 0;
}
