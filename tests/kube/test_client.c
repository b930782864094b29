/* The client against a mock, for what a real API server cannot be made to do. */

#include "drivers/kube/watch.h"
#include "io/host/clock.h"
#include "net/mock.h"

#define POD(name, uid, version)                                                                    \
    "{\"metadata\":{\"name\":\"" name "\",\"uid\":\"" uid "\",\"resourceVersion\":\"" version "\"" \
    "}}"
#define PAGE(version, next, items)                                                                 \
    "{\"metadata\":{\"resourceVersion\":\"" version "\",\"continue\":\"" next                      \
    "\"},\"items\":[" items "]}"
#define EVENT(type, object) "{\"type\":\"" type "\",\"object\":" object "}\n"
#define STATUS(code) "{\"code\":" #code ",\"message\":\"as the mock says\"}"
#define LIST "GET " KUBE_PODS "?limit=500 *"
#define WATCH(version)                                                                             \
    "GET " KUBE_PODS "?watch=true&allowWatchBookmarks=true&*Version=" version " *"

static KubeClient *client_of(const Mock *mock, const char *user, double seconds)
{
    g_autofree char *text = g_strdup_printf(
        "contexts: [{name: a, context: {cluster: a, user: a}}]\n"
        "clusters: [{name: a, cluster: {server: '%s', certificate-authority: %s}}]\n"
        "users: [{name: a, user: {%s}}]\n",
        mock->url, mock->certificate ? "api.crt" : "", user);
    g_auto(KubeSetup) setup = {scratch_file("config", text), g_strdup("a"), seconds};
    g_autoptr(GError) error = NULL;
    KubeClient *client = kube_client_open(&setup, &error);
    g_assert_no_error(error);
    return client;
}

static void assert_gets(KubeClient *client)
{
    g_autoptr(GError) error = NULL;
    json_auto_t *answer G_GNUC_UNUSED = kube_get(client, "/x", &error);
    g_assert_no_error(error);
}

static void assert_cannot_get(KubeClient *client, const char *cause)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(kube_get(client, "/x", &error));
    g_assert_null(strstr(error->message, "s3cret"));
    assert_refused(&error, cause);
}

static void *get_once(void *client)
{
    assert_gets(client);
    return NULL;
}

static void a_token_that_rotates_under_a_request_is_tried_again(void)
{
    g_autoptr(Mock) mock = mock_start("api");
    g_free(scratch_file("token", "old\n"));
    g_autoptr(KubeClient) client = client_of(mock, "tokenFile: token", 0);
    GThread *thread = g_thread_new("get", get_once, client);
    assert_requested(mock, "* Bearer old");
    g_free(scratch_file("token", "s3cret"));
    REPLY(mock, "{}", .status = 401);
    REPLY(mock, "{}");
    g_thread_join(thread);
    assert_requested(mock, "* Bearer s3cret");

    REPLY(mock, "{}", .status = 401);
    assert_cannot_get(client, "does not accept the credentials of context a");
    assert_requested(mock, "* Bearer s3cret");
    assert_no_request(mock);
    REPLY(mock, "{\"message\":\"no use for s3cret\"}", .status = 403);
    assert_cannot_get(client, "403: no use for (the token)");
    g_free(scratch_file("token", "\n"));
    assert_cannot_get(client, "is empty");
}

static void no_token_goes_over_plain_http(void)
{
    g_autoptr(Mock) mock = mock_start(NULL);
    g_autoptr(KubeClient) client = client_of(mock, "token: s3cret", 0);
    REPLY(mock, "{}", .status = 401);
    assert_cannot_get(client, "only over https");
    g_autofree char *request = g_async_queue_pop(mock->requests);
    g_assert_null(strstr(request, "s3cret"));
}

#define PLUGIN                                                                                     \
    "exec: {apiVersion: client.authentication.k8s.io/v1, command: sh, args: [plugin], "            \
    "env: [{name: WORD, value: token}]}"

/* Its nth token is "tokenN". */
static void write_plugin(const char *expiry)
{
    g_autofree char *script = g_strdup_printf(
        "echo >>calls; printf '{\"apiVersion\": \"client.authentication.k8s.io/v1\", \"status\": "
        "{\"token\": \"%%s\", \"expirationTimestamp\": %s}}' $WORD$(wc -l <calls)",
        expiry);
    g_free(scratch_file("plugin", script));
}

static void a_plugin_runs_again_only_after_expiry_or_a_refusal(void)
{
    g_autoptr(Mock) mock = mock_start("api");
    g_assert_cmpint(g_chdir(scratch_folder()), ==, 0);
    g_autoptr(KubeClient) client = client_of(mock, PLUGIN, 0);
    static const struct {
        const char *expiry;
        const char *request;
    } steps[] = {{"\"2001-01-01T00:00:00Z\"", "* Bearer token1"},
                 {"\"2201-01-01T00:00:00Z\"", "* Bearer token2"},
                 {"null", "* Bearer token2"}};
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        write_plugin(steps[i].expiry);
        REPLY(mock, "{}");
        assert_gets(client);
        assert_requested(mock, steps[i].request);
    }
    REPLY(mock, "{}", .status = 401);
    REPLY(mock, "{}", .status = 401);
    assert_cannot_get(client, "401");
    assert_requested(mock, "* Bearer token2");
    assert_requested(mock, "* Bearer token3");
    REPLY(mock, "{}");
    assert_gets(client);
    assert_requested(mock, "* Bearer token3");
    g_assert_cmpint(g_chdir("/"), ==, 0);
}

static void a_failing_plugin_is_named_and_its_output_is_not_shown(void)
{
    g_autoptr(Mock) mock = mock_start("api");
    g_assert_cmpint(g_chdir(scratch_folder()), ==, 0);
    g_autoptr(KubeClient) client = client_of(mock, PLUGIN, 0);
    static const char *const cases[][2] = {
        {"echo s3cret; exit 1", "sh failed"},
        {"echo s3cret; echo please log in >&2; exit 1", "please log in"},
        {"echo s3cret", "printed no ExecCredential"},
        {"echo '{\"apiVersion\": \"client.authentication.k8s.io/v1\", \"token\": \"s3cret\"}'",
         "neither a token nor"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_free(scratch_file("plugin", cases[i][0]));
        assert_cannot_get(client, cases[i][1]);
    }
    g_autoptr(KubeClient) lacking =
        client_of(mock,
                  "exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: ./absent, "
                  "installHint: Get it.}",
                  0);
    assert_cannot_get(lacking, "/absent. Get it.");
    assert_no_request(mock);
    g_assert_cmpint(g_chdir("/"), ==, 0);
}

static void retry_after_is_waited_for_unless_it_takes_too_long(void)
{
    g_autoptr(Mock) mock = mock_start(NULL);
    g_autoptr(KubeClient) client = client_of(mock, "", 0);
    REPLY(mock, STATUS(429), .status = 429, .header = {"Retry-After", "1"});
    REPLY(mock, "{}");
    double began = clock_steady();
    assert_gets(client);
    g_assert_cmpfloat(clock_steady() - began, >=, 1);
    REPLY(mock, STATUS(429), .status = 429, .header = {"Retry-After", "100"});
    REPLY(mock, "<html>");
    assert_cannot_get(client, "429: as the mock says");
    assert_cannot_get(client, "not the JSON of a Kubernetes API server");
}

static void a_list_that_expires_starts_again_but_not_for_ever(void)
{
    g_autoptr(Mock) mock = mock_start(NULL);
    g_autoptr(KubeClient) client = client_of(mock, "", 0);
    REPLY(mock, PAGE("1", "a+/=", POD("old", "1", "1")));
    REPLY(mock, STATUS(410), .status = 410);
    REPLY(mock, PAGE("2", "b", POD("one", "2", "2")));
    REPLY(mock, PAGE("2", "c", ""));
    REPLY(mock, PAGE("2", "", POD("two", "3", "2")));
    g_autoptr(GPtrArray) pods = kube_list(client, KUBE_PODS, &kube_pod_kind, NULL);
    g_assert_cmpuint(pods->len, ==, 2);
    g_assert_cmpstr(((KubePod *)pods->pdata[0])->meta.name, ==, "one");
    assert_requested(mock, LIST);
    assert_requested(mock, "*&continue=a%2B%2F%3D *");
    assert_requested(mock, LIST);

    g_autoptr(GError) error = NULL;
    for (int i = 0; i < 3; i++)
        REPLY(mock, STATUS(410), .status = 410);
    g_assert_null(kube_list(client, KUBE_PODS, &kube_pod_kind, &error));
    assert_refused(&error, "410");
    for (int i = 0; i < 2; i++)
        REPLY(mock, PAGE("1", "same", POD("old", "1", "1")));
    g_assert_null(kube_list(client, KUBE_PODS, &kube_pod_kind, &error));
    assert_refused(&error, "one page twice");
    REPLY(mock, "{}");
    g_assert_null(kube_list(client, KUBE_PODS, &kube_pod_kind, &error));
    assert_refused(&error, "gave no list");
}

/* A watch, and the words for all that it has reported. */
typedef struct {
    Mock *mock;
    KubeClient *client;
    KubeWatch *watch;
    GString *heard;
} Scene;

static void on_change(const void *object, const void *before, void *data)
{
    const Scene *scene = data;
    const KubePod *pod = object;
    g_assert_true(kube_watch_find(scene->watch, "", pod->meta.name) == pod);
    g_string_append_printf(scene->heard, "%c%s ", before ? '~' : '+', pod->meta.name);
}

static void on_gone(const void *object, void *scene)
{
    g_string_append_printf(((Scene *)scene)->heard, "-%s ", ((const KubePod *)object)->meta.name);
}

static void on_list(void *scene)
{
    g_string_append(((Scene *)scene)->heard, "listed ");
}

static void on_trouble(const GError *error, void *scene)
{
    g_string_append(((Scene *)scene)->heard, error ? "trouble " : "well ");
}

static void scene_start(Scene *scene)
{
    scene->mock = mock_start(NULL);
    scene->client = client_of(scene->mock, "", 3600);
    scene->heard = g_string_new("");
    scene->watch =
        kube_watch_start(scene->client, KUBE_PODS, &kube_pod_kind,
                         &(KubeListener){on_change, on_gone, on_list, on_trouble, scene});
}

static void scene_clear(Scene *scene)
{
    kube_watch_destroy(scene->watch);
    kube_client_destroy(scene->client);
    mock_stop(scene->mock);
    g_string_free(scene->heard, true);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scene, scene_clear)

/* Waits for the watch's next request. By then it must have reported just this. */
static void assert_then(Scene *scene, const char *heard, const char *request)
{
    assert_requested(scene->mock, request);
    while (g_main_context_iteration(NULL, false))
        continue;
    g_assert_cmpstr(scene->heard->str, ==, heard);
    g_string_truncate(scene->heard, 0);
}

static void a_watch_resumes_from_its_last_event_or_bookmark(void)
{
    g_auto(Scene) scene;
    scene_start(&scene);
    assert_then(&scene, "", LIST);
    g_assert_true(isinf(kube_watch_staleness(scene.watch)));
    REPLY(scene.mock, PAGE("5", "", POD("a", "1", "1")));
    assert_then(&scene, "+a listed ", WATCH("5"));
    REPLY(scene.mock,
          EVENT("ADDED", POD("b", "2", "6")) EVENT("MODIFIED", POD("a", "1", "7"))
              EVENT("DELETED", POD("b", "2", "8")),
          .piece = 7);
    assert_then(&scene, "+b ~a -b ", WATCH("8"));
    REPLY(scene.mock, EVENT("BOOKMARK", POD("", "", "20")));
    assert_then(&scene, "", WATCH("20"));
    REPLY(scene.mock, EVENT("ADDED", POD("c", "3", "21")) "{\"type\":\"DELE", .end = REPLY_BREAKS);
    assert_then(&scene, "+c trouble ", WATCH("21"));
    REPLY(scene.mock, EVENT("DELETED", POD("c", "3", "22")));
    assert_then(&scene, "well -c ", WATCH("22"));
    g_autoptr(GPtrArray) pods = kube_watch_objects(scene.watch);
    g_assert_cmpuint(pods->len, ==, 1);
}

static void a_watch_that_cannot_resume_reports_what_a_new_list_shows(void)
{
    static const struct {
        Reply reply;
        const char *heard;
    } causes[] = {
        {{STATUS(410), .status = 410}, ""},
        {{EVENT("ERROR", STATUS(410)), .end = REPLY_STAYS_OPEN}, ""},
        {{STATUS(504), .status = 504}, "trouble "},
        {{.body = "<html>\n"}, "trouble "},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++) {
        g_auto(Scene) scene;
        scene_start(&scene);
        assert_then(&scene, "", LIST);
        REPLY(scene.mock, PAGE("5", "",
                               POD("same", "1", "1") "," POD("changed", "2", "2") "," POD(
                                   "deleted", "3", "3") "," POD("again", "4", "4")));
        assert_then(&scene, "+same +changed +deleted +again listed ", WATCH("5"));
        REPLY(scene.mock, EVENT("BOOKMARK", POD("", "", "6")));
        assert_then(&scene, "", WATCH("6"));
        mock_queue(scene.mock, causes[i].reply);
        assert_then(&scene, causes[i].heard, LIST);
        REPLY(scene.mock, PAGE("9", "",
                               POD("same", "1", "1") "," POD("changed", "2", "7") "," POD(
                                   "again", "5", "8") "," POD("new", "6", "9")));
        assert_then(&scene, "-deleted ~changed -again +again +new listed ", WATCH("9"));
    }
}

static void a_failing_server_is_asked_ever_less_often_and_staleness_grows(void)
{
    g_auto(Scene) scene;
    scene_start(&scene);
    assert_then(&scene, "", LIST);
    REPLY(scene.mock, PAGE("5", "", ""));
    assert_then(&scene, "listed ", WATCH("5"));
    double began = clock_steady();
    REPLY(scene.mock, "", .status = 503);
    assert_then(&scene, "trouble ", WATCH("5"));
    /* A stream that opens and ends at once shows nothing. */
    REPLY(scene.mock, "");
    assert_then(&scene, "well trouble ", WATCH("5"));
    g_assert_cmpfloat(clock_steady() - began, >=, 0.2 + 0.4);
    g_assert_cmpfloat(kube_watch_staleness(scene.watch), >=, 0.2 + 0.4);
    REPLY(scene.mock, EVENT("ADDED", POD("a", "1", "6")), .end = REPLY_STAYS_OPEN);
    while (!strstr(scene.heard->str, "+a"))
        g_main_context_iteration(NULL, true);
    g_assert_cmpfloat(kube_watch_staleness(scene.watch), ==, 0);
}

static void a_version_that_expires_at_once_is_not_listed_again_at_once(void)
{
    g_auto(Scene) scene;
    scene_start(&scene);
    assert_then(&scene, "", LIST);
    REPLY(scene.mock, PAGE("5", "", ""));
    assert_then(&scene, "listed ", WATCH("5"));
    double began = clock_steady();
    REPLY(scene.mock, EVENT("ERROR", STATUS(410)));
    assert_then(&scene, "trouble ", LIST);
    g_assert_cmpfloat(clock_steady() - began, >=, 0.2);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_token_that_rotates_under_a_request_is_tried_again);
    ADD_TEST(no_token_goes_over_plain_http);
    ADD_TEST(a_plugin_runs_again_only_after_expiry_or_a_refusal);
    ADD_TEST(a_failing_plugin_is_named_and_its_output_is_not_shown);
    ADD_TEST(retry_after_is_waited_for_unless_it_takes_too_long);
    ADD_TEST(a_list_that_expires_starts_again_but_not_for_ever);
    ADD_TEST(a_watch_resumes_from_its_last_event_or_bookmark);
    ADD_TEST(a_watch_that_cannot_resume_reports_what_a_new_list_shows);
    ADD_TEST(a_failing_server_is_asked_ever_less_often_and_staleness_grows);
    ADD_TEST(a_version_that_expires_at_once_is_not_listed_again_at_once);
    return g_test_run();
}
