#include "io/formats/kubeconfig.h"

#include "check.h"

#define PEM "-----BEGIN X-----\n"
#define CONTEXT "current-context: a\ncontexts: [{name: a, context: {cluster: a, user: a}}]\n"
#define CLUSTER(more) "clusters: [{name: a, cluster: {server: 'https://a', " more "}}]\n"
#define USER(all) "users: [{name: a, user: {" all "}}]\n"

static void the_sample_is_read_whole(void)
{
    g_auto(Kubeconfig) config = {0};
    g_assert_true(kubeconfig_read(WORDS(SAMPLES "/kubeconfigs/config"), NULL, &config, NULL));
    g_assert_cmpstr(config.server, ==, "https://127.0.0.1:6443");
    g_assert_cmpstr(config.server_name, ==, "api.test");
    g_assert_cmpstr(config.proxy, ==, "socks5://127.0.0.1:1080");
    g_assert_cmpstr(config.namespace, ==, "tools");
    g_assert_cmpuint(g_bytes_get_size(config.authority.data), ==, 28);
    g_assert_cmpstr(*config.plugin.argv, ==, SAMPLES "/kubeconfigs/bin/login");
    g_assert_cmpstrv(config.plugin.argv + 1, WORDS("get-token", "", "7"));
    g_assert_cmpstrv(config.plugin.variables, WORDS("PROFILE=work"));
    g_assert_cmpstr(config.plugin.cluster_config, ==,
                    "{\"audience\":\"a\\u0022b\",\"ports\":[1,true,null]}");
}

static void the_first_file_that_has_a_name_gives_all_of_it(void)
{
    g_autofree char *empty = scratch_file("empty", ""), *pem = scratch_file("two/ca", PEM),
                    *token = scratch_file("one/token", "from the file");
    g_autofree char *one =
        scratch_file("one/config", "current-context: ''\n" USER("token: x, tokenFile: token"));
    g_autofree char *two =
        scratch_file("two/config", CONTEXT CLUSTER("certificate-authority: ./ca")
                                       USER("client-certificate: ca, client-key: ca"));
    g_autofree char *three = scratch_file(
        "three",
        "{\n\t\"current-context\": \"b\",\n\t\"contexts\": [{\"name\": \"b\", \"context\": "
        "{\"cluster\": \"a\"}}]\n}");
    g_auto(Kubeconfig) config = {0}, other = {0};
    g_assert_true(kubeconfig_read(WORDS(empty, one, two, three), NULL, &config, NULL));
    g_assert_cmpstr(config.authority.path, ==, pem);
    g_assert_cmpstr(config.token.path, ==, token);
    g_assert_true(!config.token.data && !config.certificate.path);
    g_assert_true(kubeconfig_read(WORDS(empty, one, two, three), "b", &other, NULL));
    g_assert_true(g_str_has_suffix(other.origin, "/three") && !other.token.path);
}

static void a_mistake_is_named_with_its_line_and_no_secret(void)
{
    static const char *const cases[][2] = {
        {"", ": there is no current-context"},
        {"s3cret", ":1: the file must be a mapping"},
        {"a: b\nc: \"s3cret\" d\n", ":2: this is not YAML"},
        {"a: b\n\nc: s3cret\xff", ":3: this is not YAML"},
        {"\ncurrent-context: b", ":2: there is no context named 'b'"},
        {CONTEXT, ":2: there is no cluster named 'a'"},
        {CONTEXT CLUSTER(""), ":2: there is no user named 'a'"},
        {CONTEXT "clusters: {a: b}", ":3: clusters must be a list"},
        {CONTEXT "clusters:\n- name: a\n- name: a", ":5: two clusters are named 'a'"},
        {CONTEXT "clusters:\n- name: a", ":4: this cluster has no server"},
        {CONTEXT "clusters: [{name: a, cluster: &x {<<: [*x, *x]}}]", ":3: this cluster has no"},
        {CONTEXT CLUSTER("server: 'ftp://a:s3cret@b'"), ":3: server must be a URL"},
        {CONTEXT CLUSTER("proxy-url: 'a:s3cret@b'"), ":3: proxy-url must be"},
        {CONTEXT CLUSTER("insecure-skip-tls-verify: 'true'"), "must be true or false"},
        {CONTEXT CLUSTER("insecure-skip-tls-verify: true, certificate-authority: ca"), "exclude"},
        {CONTEXT CLUSTER("certificate-authority: ca, certificate-authority-data: x"), "exclude"},
        {CONTEXT CLUSTER("certificate-authority: config"), "config is not in the PEM format"},
        {CONTEXT CLUSTER("") USER("client-key-data: s3cret"), ":4: client-key-data is not PEM"},
        {CONTEXT CLUSTER("") USER("client-key: s3cret"), ":4: the file that client-key names does"},
        {CONTEXT CLUSTER("") USER("client-key: ca"), "must come together"},
        {CONTEXT CLUSTER("") USER("token: [s3cret]"), ":4: token must be a single value"},
        {CONTEXT CLUSTER("") USER("token: s3cret, as: viewer"), ":4: brim does not support 'as'"},
        {CONTEXT CLUSTER("") USER("password: s3cret"), "does not support 'password'"},
        {CONTEXT CLUSTER("") USER("auth-provider: {name: oidc}"), "not support 'auth-provider'"},
        {CONTEXT CLUSTER("") USER("exec: {}"), ":4: exec has no command"},
        {CONTEXT CLUSTER("") USER("exec: {command: a}"), ":4: exec needs apiVersion"},
        {CONTEXT CLUSTER(
             "extensions: [{name: client.authentication.k8s.io/exec, extension: &x [*x]}]")
             USER("exec: {command: a, apiVersion: client.authentication.k8s.io/v1, "
                  "provideClusterInfo: true}"),
         ":3: extension has more than"},
    };
    g_free(scratch_file("ca", PEM));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = scratch_file("config", cases[i][0]);
        g_auto(Kubeconfig) config = {0};
        g_autoptr(GError) error = NULL;
        g_assert_false(kubeconfig_read(WORDS(path), NULL, &config, &error));
        g_assert_true(error_is(error, ERROR_USAGE) && g_str_has_prefix(error->message, path));
        g_assert_null(strstr(error->message, "s3cret"));
        assert_refused(&error, cases[i][1]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(the_sample_is_read_whole);
    ADD_TEST(the_first_file_that_has_a_name_gives_all_of_it);
    ADD_TEST(a_mistake_is_named_with_its_line_and_no_secret);
    return g_test_run();
}
