#include "io/net/fetch.h"

#include "mock.h"

#define SECRET "s3cret"

static GBytes *bytes_of(const char *text)
{
    return g_bytes_new(text, strlen(text));
}

static FetchAccess trusting(const Mock *mock)
{
    return (FetchAccess){.authority = bytes_of(mock->certificate), .token = g_strdup(SECRET)};
}

static void assert_fetches(Fetcher *fetcher, FetchRequest request, const char *body)
{
    g_auto(FetchResponse) response = {0};
    g_autoptr(GError) error = NULL;
    fetch(fetcher, &request, &response, &error);
    g_assert_no_error(error);
    g_assert_cmpstr(response.body->str, ==, body);
}

static void assert_fails(Fetcher *fetcher, FetchRequest request, const char *cause)
{
    g_auto(FetchResponse) response = {0};
    g_autoptr(GError) error = NULL;
    g_assert_false(fetch(fetcher, &request, &response, &error));
    g_assert_null(strstr(error->message, SECRET));
    assert_refused(&error, cause);
}

static void a_server_must_prove_itself_also_on_a_fetcher_that_has_trusted_it(void)
{
    g_autoptr(Mock) mock = mock_start("one");
    g_autoptr(Mock) other = mock_start("other");
    g_autoptr(Fetcher) fetcher = fetcher_new();
    g_auto(FetchAccess) right = trusting(mock), wrong = trusting(other);
    const FetchRequest request = {mock->url, .access = &right};
    REPLY(mock, "hello");
    assert_fetches(fetcher, request, "hello");
    assert_requested(mock, "GET / * Bearer " SECRET);
    assert_fails(fetcher, (FetchRequest){mock->url, .access = &wrong}, "no trusted CA");
    assert_fails(fetcher, (FetchRequest){.url = mock->url}, "no trusted CA");
    right.server_name = g_strdup("other.test");
    assert_fails(fetcher, request, "for another name");
    assert_no_request(mock);

    g_free(right.server_name);
    right.server_name = g_strdup("api.test");
    REPLY(mock, "by name");
    assert_fetches(fetcher, request, "by name");
    assert_requested(mock, "GET / 127.0.0.1:* Bearer *");
    REPLY(mock, "unverified");
    assert_fetches(fetcher,
                   (FetchRequest){mock->url, .access = &(FetchAccess){.is_unverified = true}},
                   "unverified");
}

static guint open_descriptors(void)
{
    g_autoptr(GDir) folder = g_dir_open("/proc/self/fd", 0, NULL);
    guint count = 0;
    while (g_dir_read_name(folder))
        count++;
    return count;
}

static void certificates_that_rotate_leave_no_descriptors(void)
{
    g_autoptr(Mock) mock = mock_start(NULL);
    g_autoptr(Fetcher) fetcher = fetcher_new();
    guint before = open_descriptors();
    for (int i = 0; i < 150; i++) {
        g_autofree char *pem = g_strdup_printf("%d", i);
        g_auto(FetchAccess) access = {.authority = bytes_of(pem)};
        REPLY(mock, "");
        assert_fetches(fetcher, (FetchRequest){mock->url, .access = &access}, "");
    }
    g_assert_cmpuint(open_descriptors(), <, before + 100);
}

static void a_redirect_is_not_followed(void)
{
    g_autoptr(Mock) mock = mock_start("one");
    g_autoptr(Mock) elsewhere = mock_start(NULL);
    g_autoptr(Fetcher) fetcher = fetcher_new();
    g_auto(FetchAccess) access = trusting(mock);
    g_autofree char *target = g_strconcat(elsewhere->url, "/login?code=" SECRET, NULL);
    REPLY(elsewhere, "followed");
    REPLY(mock, "", .status = 307, .header = {"Location", target});
    assert_fails(fetcher, (FetchRequest){mock->url, .access = &access},
                 "/login, and brim follows no");
    assert_no_request(elsewhere);
}

static void an_answer_is_bounded_in_size_and_time_and_must_be_whole(void)
{
    g_autoptr(Mock) mock = mock_start(NULL);
    g_autoptr(Fetcher) fetcher = fetcher_new();
    REPLY(mock, "12345", .piece = 2);
    assert_fetches(fetcher, (FetchRequest){mock->url, .most_bytes = 5}, "12345");
    REPLY(mock, "123456", .piece = 2);
    assert_fails(fetcher, (FetchRequest){mock->url, .most_bytes = 5}, "over the limit of 5 B");
    REPLY(mock, "half", .end = REPLY_BREAKS);
    assert_fails(fetcher, (FetchRequest){.url = mock->url}, mock->url);
    REPLY(mock, "half", .end = REPLY_STAYS_OPEN);
    assert_fails(fetcher, (FetchRequest){mock->url, .seconds = 0.05}, "timed out");
}

static void what_is_no_web_address_or_no_token_sends_nothing(void)
{
    g_autoptr(Mock) mock = mock_start(NULL);
    g_autoptr(Fetcher) fetcher = fetcher_new();
    g_autofree char *path = scratch_file("file", "text"), *url = g_strconcat("file://", path, NULL);
    assert_fails(fetcher, (FetchRequest){.url = url}, "not supported");
    assert_fails(fetcher, (FetchRequest){.url = "http://ann:" SECRET "@[bad/"}, "no URL");
    g_auto(FetchAccess) access = {.token = g_strdup(SECRET "\r\nOther: header")};
    assert_fails(fetcher, (FetchRequest){mock->url, .access = &access}, "line break");
    g_auto(FetchAccess) proxied = {.proxy = g_strdup("http://ann:" SECRET "@[bad")};
    assert_fails(fetcher, (FetchRequest){mock->url, .access = &proxied}, "proxy");
    assert_no_request(mock);
}

static void a_stated_proxy_is_used_and_that_of_the_environment_not_for_loopback(void)
{
    g_autoptr(Mock) mock = mock_start(NULL);
    g_autoptr(Mock) proxy = mock_start(NULL);
    g_autoptr(Fetcher) fetcher = fetcher_new();
    g_setenv("http_proxy", proxy->url, true);
    g_unsetenv("no_proxy");
    g_unsetenv("NO_PROXY");
    REPLY(mock, "direct");
    REPLY(proxy, "proxied");
    assert_fetches(fetcher, (FetchRequest){.url = mock->url}, "direct");
    g_unsetenv("http_proxy");
    assert_fetches(fetcher,
                   (FetchRequest){mock->url, .access = &(FetchAccess){.proxy = proxy->url}},
                   "proxied");
}

static void count_outcome(size_t index, const FetchResponse *response, const GError *error,
                          void *data)
{
    char *outcomes = data;
    g_assert_true(!response != !error && !outcomes[index]);
    outcomes[index] = response ? '+' : '-';
}

static void each_of_many_requests_ends_once_whether_or_not_time_runs_out(void)
{
    g_autoptr(Mock) mock = mock_start(NULL);
    g_autoptr(Mock) silent = mock_start(NULL);
    g_autoptr(Fetcher) fetcher = fetcher_new();
    const FetchRequest good = {.url = mock->url}, bad = {.url = "::"}, slow = {.url = silent->url};
    for (int i = 0; i < 3; i++)
        REPLY(mock, "");
    char outcomes[6] = "", late[4] = "";
    fetch_all(fetcher, (FetchRequest[]){good, bad, good, bad, good}, 5, 2, 60, count_outcome,
              outcomes);
    g_assert_cmpstr(outcomes, ==, "+-+-+");
    fetch_all(fetcher, (FetchRequest[]){slow, slow, good}, 3, 2, 0.05, count_outcome, late);
    g_assert_cmpstr(late, ==, "---");
    g_assert_cmpint(g_async_queue_length(mock->requests), ==, 3);
}

static void urls_are_shown_without_secrets(void)
{
    static const char *const cases[][2] = {
        {"https://host:1/path", "https://host:1/path"},
        {"https://ann:word@host/path?token=x#y", "https://host/path"},
        {"https://ann:a/b?c@host/", "https://host/"},
        {"ann:word@host", "host"},
        {"https://host/query?q=up@100", "https://host/query"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *shown = fetch_shown_url(cases[i][0]);
        g_assert_cmpstr(shown, ==, cases[i][1]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_server_must_prove_itself_also_on_a_fetcher_that_has_trusted_it);
    ADD_TEST(certificates_that_rotate_leave_no_descriptors);
    ADD_TEST(a_redirect_is_not_followed);
    ADD_TEST(an_answer_is_bounded_in_size_and_time_and_must_be_whole);
    ADD_TEST(what_is_no_web_address_or_no_token_sends_nothing);
    ADD_TEST(a_stated_proxy_is_used_and_that_of_the_environment_not_for_loopback);
    ADD_TEST(each_of_many_requests_ends_once_whether_or_not_time_runs_out);
    ADD_TEST(urls_are_shown_without_secrets);
    return g_test_run();
}
