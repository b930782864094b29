/* Watches pods as brim does, and prints a line for all that it hears. With --list it prints each
 * pod once. Usage: kube-follow [--list] PATH */

#include <stdio.h>

#include "drivers/kube/watch.h"

static void print_pod(const char *event, const KubePod *pod)
{
    printf("%s %s %.3f %.0f %s/%s\n", event, pod->meta.name, pod->requests.cores,
           pod->requests.memory, pod->workload_kind, pod->workload);
}

static void on_change(const void *pod, const void *before, void *data G_GNUC_UNUSED)
{
    print_pod(before ? "changed" : "new", pod);
}

static void on_gone(const void *pod, void *data G_GNUC_UNUSED)
{
    print_pod(kube_pod_is_finished(pod) ? "finished" : "gone", pod);
}

static void on_list(void *data G_GNUC_UNUSED)
{
    puts("listed");
}

static void on_trouble(const GError *error, void *watch)
{
    printf("%s %.3f %s\n", error ? "troubled" : "well", kube_watch_staleness(*(KubeWatch **)watch),
           error ? error->message : "");
}

static bool list(KubeClient *client, const char *path, GError **error)
{
    g_autoptr(GPtrArray) pods = kube_list(client, path, &kube_pod_kind, error);
    for (guint i = 0; pods && i < pods->len; i++)
        print_pod("new", pods->pdata[i]);
    return pods;
}

int main(int argc, char **argv)
{
    setlinebuf(stdout);
    g_autoptr(GError) error = NULL;
    bool watches = argc == 2;
    /* A watch tries again, so it may be impatient. */
    g_autoptr(KubeClient) client =
        kube_client_open(&(KubeSetup){.seconds = watches ? 3 : 0}, &error);
    if (client && watches) {
        g_autoptr(KubeWatch) watch = NULL;
        watch = kube_watch_start(client, argv[1], &kube_pod_kind,
                                 &(KubeListener){on_change, on_gone, on_list, on_trouble, &watch});
        for (;;)
            g_main_context_iteration(NULL, true);
    }
    if (client && list(client, argv[argc - 1], &error))
        return 0;
    (void)fprintf(stderr, "%s\n", error->message);
    return 1;
}
