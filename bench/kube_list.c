/* A list of 150,000 pods from a made-up API server on loopback. Times are CPU time. */

#include <stdio.h>

#include "drivers/kube/list.h"
#include "io/host/clock.h"
#include "net/mock.h"

#define PAGES 300
#define PAGE_PODS 500

static GString *items;

static double thread_seconds(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return clock_cpu_in(&usage);
}

static long peak_mebibytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss / 1024;
}

static void *give_pages(void *mock)
{
    for (int page = 1; page <= PAGES; page++) {
        assert_requested(mock, "*");
        /* With this precision, 0 prints as nothing, which marks the last page. */
        g_autofree char *text = g_strdup_printf(
            "{\"metadata\":{\"continue\":\"%.0d\"},\"items\":%s}", page % PAGES, items->str);
        REPLY(mock, text);
    }
    return NULL;
}

int main(void)
{
    g_autofree char *pod = NULL, *folder = g_dir_make_tmp("brim-bench-XXXXXX", NULL);
    g_assert_true(g_file_get_contents(SAMPLES "/kube/pod.json", &pod, NULL, NULL));
    items = g_string_new("");
    for (int i = 0; i < PAGE_PODS; i++)
        g_string_append_printf(items, "%s%s%s", i ? "," : "[", pod, i + 1 < PAGE_PODS ? "" : "]");
    g_autoptr(Mock) mock = mock_start(NULL);
    g_autofree char *config = g_strdup_printf("contexts: [{name: a, context: {cluster: a}}]\n"
                                              "clusters: [{name: a, cluster: {server: '%s'}}]",
                                              mock->url);
    g_auto(KubeSetup) setup = {g_build_filename(folder, "config", NULL), g_strdup("a"), 0};
    g_assert_true(g_file_set_contents(setup.kubeconfig, config, -1, NULL));
    g_autoptr(KubeClient) client = kube_client_open(&setup, NULL);
    remove_folder(&folder);

    GThread *server = g_thread_new("pages", give_pages, mock);
    double began = thread_seconds();
    g_autoptr(GPtrArray) pods = kube_list(client, KUBE_PODS, &kube_pod_kind, NULL);
    g_assert_true(pods && pods->len == PAGES * PAGE_PODS);
    printf("| 150,000 pods of %.1f kB | Seconds | Peak MiB |\n|---|---|---|\n"
           "| brim's list | %.1f | %ld |\n",
           (double)strlen(pod) / 1e3, thread_seconds() - began, peak_mebibytes());
    g_thread_join(server);

    began = thread_seconds();
    for (int page = 0; page < PAGES; page++)
        json_decref(json_loadb(items->str, items->len, 0, NULL));
    printf("| Baseline: Jansson parses each page, and nothing is kept | %.1f | |\n",
           thread_seconds() - began);
    return 0;
}
