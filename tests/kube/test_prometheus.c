/* Against a stand-in that has one container, which uses half a core. look.bats has a real server.
 */

#include "check.h"
#include "drivers/kube/usage_source.h"
#include "io/net/http.h"

typedef struct {
    const char *labels;  /* of the container, as members in JSON */
    const char *refusal; /* a whole reply to give in place of the answer */
    unsigned status;
    int most_steps; /* that it answers at once */
    int requests;
    double now;
    char query[8192];
    char authorization[64];
} Server;

static double parameter(GHashTable *form, const char *name, double otherwise)
{
    const char *text = g_hash_table_lookup(form, name);
    return text ? g_ascii_strtod(text, NULL) : otherwise;
}

static void answer(const HttpRequest *request, HttpResponse *response, void *data)
{
    Server *server = data;
    g_autoptr(GHashTable) form = g_uri_parse_params(request->body, -1, "&", 0, NULL);
    const char *authorization = http_header(request, "Authorization");
    g_strlcpy(server->authorization, authorization ? authorization : "",
              sizeof server->authorization);
    g_strlcpy(server->query, g_hash_table_lookup(form, "query"), sizeof server->query);
    server->requests++;
    double start = parameter(form, "start", server->now), step = parameter(form, "step", 1);
    int steps = (int)((parameter(form, "end", start) - start) / step) + 1;
    if (server->refusal || (server->most_steps && steps > server->most_steps)) {
        response->status = server->status ? server->status : 422;
        g_string_assign(response->body,
                        server->refusal ? server->refusal : "{\"error\":\"too many\"}");
        return;
    }
    g_string_assign(response->body, "{\"status\":\"success\",\"data\":{\"result\":[");
    for (int measure = 0; measure < 2; measure++) {
        g_string_append_printf(response->body,
                               "%s{\"metric\":{%s,\"brim_measure\":\"%d\"},\"values\":[",
                               measure ? "," : "", server->labels, measure);
        for (int i = 0; i < steps; i++)
            g_string_append_printf(response->body, "%s[%.0f,\"%f\"]", i ? "," : "",
                                   start + i * step, (start + i * step - 7) / (measure ? 1 : 2));
        g_string_append(response->body, "]}");
    }
    g_string_append(response->body, "]}}");
}

#define CONTAINER "\"namespace\":\"shop\",\"pod\":\"web-0\",\"container\":\"app\""

/* Both end with the test. */
static UsageSource *open_source(Server *server, UsageSetup setup)
{
    HttpServer *http =
        http_listen(&(HttpSetup){.address = "0", .handle = answer, .data = server}, NULL);
    g_test_queue_destroy((GDestroyNotify)http_destroy, http);
    g_autofree char *url = g_strconcat("http://", http_address(http), "/", NULL);
    setup.prometheus = url;
    g_autoptr(GError) error = NULL;
    UsageSource *source = usage_source_open(&setup, NULL, &error);
    g_assert_no_error(error);
    g_test_queue_destroy((GDestroyNotify)usage_source_destroy, source);
    return source;
}

static const UsageNode nodes[] = {{"n1", "10.0.0.1", 0}, {"n2", "fd00::2", 0}};

static KubeUsage *read_latest(UsageSource *source, GError **error)
{
    return usage_source_read(source, nodes, G_N_ELEMENTS(nodes), 30, error);
}

static void the_latest_use_has_its_own_time_and_its_node(void)
{
    const char *const cases[][2] = {
        {CONTAINER ",\"node\":\"n2\",\"instance\":\"10.0.0.1:10250\"", "n2"},
        {CONTAINER ",\"instance\":\"10.0.0.1:10250\"", "n1"},
        {CONTAINER ",\"instance\":\"[fd00::2]:10250\"", "n2"},
        {CONTAINER ",\"instance\":\"10.9.9.9:10250\"", ""},
        {"\"namespace\":\"kube-system\",\"exported_namespace\":\"shop\",\"pod\":\"web-0\","
         "\"container\":\"app\"",
         ""}};
    static Server server;
    UsageSource *source = open_source(&server, (UsageSetup){0});
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        server = (Server){cases[i][0], .now = 1000 + 100 * (double)i};
        g_autoptr(GError) error = NULL;
        kube_usage_destroy(read_latest(source, &error));
        server.now += 30;
        g_autoptr(KubeUsage) usage = read_latest(source, &error);
        g_assert_no_error(error);
        g_assert_cmpuint(usage->containers->len, ==, 1);
        const KubeSample *sample = (const KubeSample *)usage->containers->data;
        g_assert_true(sample->cores == 0.5 && sample->time == server.now - 7 &&
                      isnan(sample->memory));
        g_assert_cmpstr(sample->node, ==, cases[i][1]);
        g_assert_cmpstr(sample->namespace, ==, "shop");
    }
}

static bool take_in_order(void *next, double now, const KubeUsage *usage,
                          GError **error G_GNUC_UNUSED)
{
    g_assert_cmpfloat(now, ==, *(double *)next);
    double cores = g_array_index(usage->containers, KubeSample, 0).cores;
    g_assert_true(now == 6000 ? isnan(cores) : cores == 0.5);
    *(double *)next += 60;
    return true;
}

static void history_comes_whole_in_pages_that_the_server_accepts(void)
{
    static Server server;
    Prometheus *prometheus = usage_source_prometheus(open_source(&server, (UsageSetup){0}));
    /* The first is Prometheus's own limit. */
    const int limits[][2] = {{11000, 12000}, {7, 100}, {1, 10}};
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        server = (Server){CONTAINER, .most_steps = limits[i][0]};
        double next = 6000, end = next + 60 * limits[i][1];
        g_autoptr(GError) error = NULL;
        prometheus_usage_history(prometheus, &(UsageScope){0}, (PrometheusRange){next, end, 60},
                                 take_in_order, &next, &error);
        g_assert_no_error(error);
        g_assert_cmpfloat(next, ==, end + 60);
        g_assert_cmpint(server.requests, <, 10 + 2 * limits[i][1] / MIN(limits[i][0], 120));
    }
}

static void a_refusal_names_its_cause(void)
{
    const struct {
        const char *reply, *part;
        unsigned status;
    } cases[] = {
        {"{\"status\":\"error\",\"error\":\"too many samples\"}", "too many samples", 422},
        {"no", "--prometheus-token", 401},
        {"no", "before /api/v1", 404},
        {"<html>Sign in", "not valid JSON", 200},
        {"{\"status\":\"success\",\"data\":{\"result\":[{\"metric\":", "not valid JSON", 200},
        {"{\"status\":\"success\",\"data\":{\"result\":["
         "{\"metric\":{\"cluster\":\"a\",\"brim_measure\":\"0\"},\"value\":[1,\"1\"]},"
         "{\"metric\":{\"cluster\":\"b\",\"brim_measure\":\"0\"},\"value\":[1,\"1\"]}]}}",
         "several clusters", 200},
    };
    static Server server;
    UsageSource *source = open_source(&server, (UsageSetup){0});
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        server = (Server){.refusal = cases[i].reply, .status = cases[i].status};
        g_autoptr(GError) error = NULL;
        g_assert_null(read_latest(source, &error));
        assert_refused(&error, cases[i].part);
    }
}

static void the_token_is_read_again_and_a_label_stays_text(void)
{
    static Server server = {CONTAINER, .now = 1000};
    g_autofree char *token = scratch_file("token", "first\n");
    UsageSource *source =
        open_source(&server, (UsageSetup){.token_file = token,
                                          .labels = (char **)WORDS("site=a\"} or up{b=\"\\")});
    g_free(scratch_file("token", "second\n"));
    g_autoptr(GError) error = NULL;
    kube_usage_destroy(read_latest(source, &error));
    g_assert_cmpstr(server.authorization, ==, "Bearer second");
    assert_mentions(server.query, "{site=\"a\\\"} or up{b=\\\"\\\\\",container!=");
    g_free(scratch_file("token", "two\nlines"));
    g_assert_null(read_latest(source, &error));
    assert_refused(&error, "on one line");
    UsageSetup named = {.prometheus = "http://127.0.0.1:1", .labels = (char **)WORDS("a}=b")};
    g_assert_null(usage_source_open(&named, NULL, &error));
    assert_refused(&error, "is no label");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(the_latest_use_has_its_own_time_and_its_node);
    ADD_TEST(history_comes_whole_in_pages_that_the_server_accepts);
    ADD_TEST(a_refusal_names_its_cause);
    ADD_TEST(the_token_is_read_again_and_a_label_stays_text);
    return g_test_run();
}
