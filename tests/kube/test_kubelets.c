/* Against stand-ins for kubelets, with real TLS. */

#include <microhttpd.h>
#include <netinet/in.h>
#include <unistd.h>

#include "check.h"
#include "drivers/kube/usage_source.h"

typedef struct {
    char *certificate;
    char *key;
} Identity;

/* Its certificate is also in the scratch file of this name. */
static Identity identity_new(const char *name, const char *address)
{
    g_autofree char *file = scratch_file(name, NULL), *key = scratch_file("key", NULL);
    g_autofree char *command = g_strdup_printf(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj "
        "/CN=%s -addext subjectAltName=IP:%s -out '%s' -keyout '%s'",
        name, address, file, key);
    g_autofree char *said = NULL;
    Identity identity;
    g_assert_true(g_spawn_command_line_sync(command, NULL, &said, NULL, NULL) &&
                  g_file_get_contents(file, &identity.certificate, NULL, NULL) &&
                  g_file_get_contents(key, &identity.key, NULL, NULL));
    g_test_queue_free(identity.certificate);
    g_test_queue_free(identity.key);
    return identity;
}

typedef struct {
    const char *text;
    unsigned status;
    int requests;
} Kubelet;

static enum MHD_Result answer(void *data, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version G_GNUC_UNUSED,
                              const char *body G_GNUC_UNUSED, size_t *length G_GNUC_UNUSED,
                              void **state G_GNUC_UNUSED)
{
    Kubelet *kubelet = data;
    g_atomic_int_inc(&kubelet->requests);
    g_assert_cmpstr(method, ==, "GET");
    g_assert_cmpstr(path, ==, "/metrics/resource");
    g_assert_cmpstr(MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Authorization"), ==,
                    "Bearer secret");
    struct MHD_Response *response = MHD_create_response_from_buffer(
        strlen(kubelet->text), (void *)kubelet->text, MHD_RESPMEM_MUST_COPY);
    enum MHD_Result result = MHD_queue_response(connection, kubelet->status, response);
    MHD_destroy_response(response);
    return result;
}

static int listen_on_loopback(int *port)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    g_assert_true(!bind(fd, (struct sockaddr *)&address, size) && !listen(fd, 8) &&
                  !getsockname(fd, (struct sockaddr *)&address, &size));
    *port = ntohs(address.sin_port);
    return fd;
}

static UsageNode start(const char *name, Kubelet *kubelet, Identity identity)
{
    UsageNode node = {name, "127.0.0.1", 0};
    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_INTERNAL_POLLING_THREAD | MHD_USE_TLS | MHD_USE_ITC, 0, NULL, NULL, answer, kubelet,
        MHD_OPTION_LISTEN_SOCKET, listen_on_loopback(&node.port), MHD_OPTION_HTTPS_MEM_CERT,
        identity.certificate, MHD_OPTION_HTTPS_MEM_KEY, identity.key, MHD_OPTION_END);
    g_assert_nonnull(daemon);
    g_test_queue_destroy((GDestroyNotify)MHD_stop_daemon, daemon);
    return node;
}

/* cluster has more of the kubeconfig's cluster. The API server is never asked. */
static UsageSource *open_source(const char *cluster, const char *ca_name)
{
    g_autofree char *text =
        g_strdup_printf("current-context: c\n"
                        "contexts: [{name: c, context: {cluster: c, user: u}}]\n"
                        "users: [{name: u, user: {token: secret}}]\n"
                        "clusters: [{name: c, cluster: {server: 'https://127.0.0.1:1', %s}}]\n",
                        cluster);
    g_autofree char *config = scratch_file("config", text);
    g_autofree char *ca_file = ca_name ? scratch_file(ca_name, NULL) : NULL;
    g_autoptr(GError) error = NULL;
    KubeClient *client = kube_client_open(&(KubeSetup){.kubeconfig = config}, &error);
    g_assert_no_error(error);
    g_test_queue_destroy((GDestroyNotify)kube_client_destroy, client);
    UsageSource *source =
        usage_source_open(&(UsageSetup){.kubelet_ca_file = ca_file}, client, &error);
    g_assert_no_error(error);
    g_test_queue_destroy((GDestroyNotify)usage_source_destroy, source);
    return source;
}

#define APP "{container=\"app\",namespace=\"shop\",pod=\"web-0\"}"
#define METRICS(cpu_seconds, time)                                                                 \
    "container_cpu_usage_seconds_total" APP " " cpu_seconds " " time "000\n"                       \
    "container_memory_working_set_bytes" APP " 4096 " time "000\n"                                 \
    "container_start_time_seconds" APP " 1\n"                                                      \
    "pod_cpu_usage_seconds_total{namespace=\"shop\",pod=\"web-0\"} 99 " time "000\n"               \
    "node_cpu_usage_seconds_total " time " " time "000\n"                                          \
    "resource_scrape_error 0\n"

static void each_kubelet_counts_whole_or_not_at_all(void)
{
    Identity identity = identity_new("ca", "127.0.0.1");
    static Kubelet good = {METRICS("10", "1000"), 200, 0}, forbidden = {"no", 403, 0},
                   cut = {METRICS("900", "1020") "container_cpu_usage_seconds_total{con", 200, 0},
                   blind = {"resource_scrape_error 1\n", 200, 0};
    const UsageNode nodes[] = {
        start("good", &good, identity), start("forbidden", &forbidden, identity),
        start("cut", &cut, identity),   start("blind", &blind, identity),
        {"odd", "127.0.0.1/exec?", 1},  {"new", NULL, 0}};
    UsageSource *source = open_source("certificate-authority: ca, tls-server-name: api", NULL);
    g_autoptr(GError) error = NULL;
    kube_usage_destroy(usage_source_read(source, nodes, G_N_ELEMENTS(nodes), 60, &error));
    good.text = METRICS("15", "1020");
    g_autoptr(KubeUsage) usage = usage_source_read(source, nodes, G_N_ELEMENTS(nodes), 60, &error);
    g_assert_no_error(error);
    g_assert_true(usage->containers->len == 1 && usage->nodes->len == 1);
    const KubeSample *app = (const KubeSample *)usage->containers->data;
    g_assert_true(app->cores == 0.25 && app->time == 1020 && app->memory == 4096);
    g_assert_cmpstr(app->node, ==, "good");
    g_assert_cmpfloat(g_array_index(usage->nodes, KubeSample, 0).cores, ==, 1);
    g_ptr_array_add(usage->troubles, NULL);
    g_autofree char *all = g_strjoinv(" ", (char **)usage->troubles->pdata);
    for (const char *const *part =
             WORDS("forbidden: it answered 403", "cut: its reply:7", "blind: it could not",
                   "odd: the node has no InternalIP", "new: the node has no");
         *part; part++)
        assert_mentions(all, *part);
}

static void credentials_go_only_to_a_kubelet_that_proves_its_address(void)
{
    static Kubelet kubelet = {METRICS("10", "1000"), 200, 0};
    const UsageNode nodes[] = {start("n1", &kubelet, identity_new("own", "127.0.0.1")),
                               start("n2", &kubelet, identity_new("other", "127.0.0.9"))};
    g_autoptr(GError) error = NULL;
    g_assert_null(usage_source_read(open_source("insecure-skip-tls-verify: true", NULL), nodes, 2,
                                    60, &error));
    assert_refused(&error, "no kubelet answered");
    g_assert_null(
        usage_source_read(open_source("certificate-authority: other", NULL), nodes, 2, 60, &error));
    assert_refused(&error, "no kubelet answered");
    g_assert_cmpint(kubelet.requests, ==, 0);
    g_autoptr(KubeUsage) usage =
        usage_source_read(open_source("certificate-authority: other", "own"), nodes, 2, 60, &error);
    g_assert_no_error(error);
    g_assert_true(usage->nodes->len == 1 && usage->troubles->len == 1);
}

/* The first kubelet takes the connection and says nothing until the second has been asked. */
typedef struct {
    Kubelet *other;
    int fd;
} Silent;

static void *hang_up_later(void *data)
{
    const Silent *silent = data;
    while (!g_atomic_int_get(&silent->other->requests))
        g_usleep(1000);
    close(silent->fd);
    return NULL;
}

static void a_silent_kubelet_holds_up_no_other(void)
{
    static Kubelet good = {METRICS("10", "1000"), 200, 0};
    UsageNode nodes[] = {{"silent", "127.0.0.1", 0},
                         start("good", &good, identity_new("ca", "127.0.0.1"))};
    Silent silent = {&good, listen_on_loopback(&nodes[0].port)};
    GThread *thread = g_thread_new("silent", hang_up_later, &silent);
    /* One after the other, the first would use up all of the time. */
    g_autoptr(GError) error = NULL;
    g_autoptr(KubeUsage) usage =
        usage_source_read(open_source("certificate-authority: ca", NULL), nodes, 2, 10, &error);
    g_assert_no_error(error);
    g_assert_true(usage->containers->len == 1 && usage->troubles->len == 1);
    g_thread_join(thread);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(each_kubelet_counts_whole_or_not_at_all);
    ADD_TEST(credentials_go_only_to_a_kubelet_that_proves_its_address);
    ADD_TEST(a_silent_kubelet_holds_up_no_other);
    return g_test_run();
}
