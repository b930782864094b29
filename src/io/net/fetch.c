#include "io/net/fetch.h"

#include <curl/curl.h>
#include <math.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/units.h"

/* Judgements: a server that takes longer to connect is away, and one that has gone silent is
 * probed after this long. */
#define CONNECT_SECONDS 10L
#define PROBE_SECONDS 10L
/* A judgement: so many PEM files mean that certificates have been renewed again and again. */
#define MOST_PEM_FILES 24

struct Fetcher {
    CURLM *multi;
    /* curl with GnuTLS reads PEM only from files, so each GBytes has one in memory. curl tells
     * connections apart by the names of those files, so they stay open while a connection may. */
    GHashTable *pem_files;
    GMutex lock; /* keeps multi from being replaced while another thread wakes it */
    atomic_bool is_cancelled;
};

typedef struct {
    const FetchRequest *request;
    CURL *curl;
    CURLU *url;
    struct curl_slist *headers;
    struct curl_slist *connect_to;
    size_t index;
    FetchResponse response;
    bool has_announced;
    bool is_ended_by_receiver;
    bool is_too_large;
    char detail[CURL_ERROR_SIZE];
} Transfer;

static GBytes *bytes_copy(GBytes *bytes)
{
    return bytes ? g_bytes_ref(bytes) : NULL;
}

FetchAccess fetch_access_copy(const FetchAccess *access)
{
    return (FetchAccess){.authority = bytes_copy(access->authority),
                         .certificate = bytes_copy(access->certificate),
                         .key = bytes_copy(access->key),
                         .token = g_strdup(access->token),
                         .server_name = g_strdup(access->server_name),
                         .proxy = g_strdup(access->proxy),
                         .from = g_strdup(access->from),
                         .is_unverified = access->is_unverified};
}

void fetch_access_clear(FetchAccess *access)
{
    g_bytes_unref(access->authority);
    g_bytes_unref(access->certificate);
    g_bytes_unref(access->key);
    g_free(access->token);
    g_free(access->server_name);
    g_free(access->proxy);
    g_free(access->from);
    *access = (FetchAccess){0};
}

void fetch_response_clear(FetchResponse *response)
{
    if (response->body)
        g_string_free(response->body, true);
    *response = (FetchResponse){0};
}

char *fetch_shown_url(const char *url)
{
    /* It is cut as text, so that a URL that does not parse shows no password either. */
    size_t scheme = strspn(url, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS);
    scheme = g_str_has_prefix(url + scheme, "://") ? scheme + strlen("://") : 0;
    const char *at = strrchr(url, '@'), *query = strchr(url, '?');
    if (at && query && query < at && g_uri_is_valid(url, G_URI_FLAGS_ENCODED, NULL))
        at = memrchr(url, '@', (size_t)(query - url));
    const char *host = at ? at + 1 : url + scheme;
    return g_strdup_printf("%.*s%.*s", (int)scheme, url, (int)strcspn(host, "?#"), host);
}

static void close_file(void *fd)
{
    close(GPOINTER_TO_INT(fd));
}

Fetcher *fetcher_new(void)
{
    static gsize is_started;
    if (g_once_init_enter(&is_started)) {
        curl_global_init(CURL_GLOBAL_DEFAULT);
        g_once_init_leave(&is_started, 1);
    }
    Fetcher *fetcher = g_new0(Fetcher, 1);
    fetcher->multi = curl_multi_init();
    fetcher->pem_files = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                               (GDestroyNotify)g_bytes_unref, close_file);
    g_mutex_init(&fetcher->lock);
    return fetcher;
}

void fetcher_destroy(Fetcher *fetcher)
{
    if (!fetcher)
        return;
    curl_multi_cleanup(fetcher->multi);
    g_hash_table_unref(fetcher->pem_files);
    g_mutex_clear(&fetcher->lock);
    g_free(fetcher);
}

void fetcher_cancel(Fetcher *fetcher)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&fetcher->lock);
    fetcher->is_cancelled = true;
    curl_multi_wakeup(fetcher->multi);
}

static double steady_seconds(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

/* Waits for curl's sockets, or for a second at most. False once it is too late or cancelled. */
static bool wait_until(Fetcher *fetcher, double deadline)
{
    double left = deadline - steady_seconds();
    if (left <= 0 || fetcher->is_cancelled)
        return false;
    curl_multi_poll(fetcher->multi, NULL, 0, (int)ceil(1e3 * fmin(left, 1)), NULL);
    return true;
}

bool fetcher_rest(Fetcher *fetcher, double seconds)
{
    for (double deadline = steady_seconds() + seconds; wait_until(fetcher, deadline);)
        continue;
    return !fetcher->is_cancelled;
}

static void drop_old_files(Fetcher *fetcher)
{
    if (g_hash_table_size(fetcher->pem_files) <= MOST_PEM_FILES)
        return;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&fetcher->lock);
    curl_multi_cleanup(fetcher->multi);
    fetcher->multi = curl_multi_init();
    g_hash_table_remove_all(fetcher->pem_files);
}

static bool set_pem(Fetcher *fetcher, CURL *curl, CURLoption option, GBytes *pem, GError **error)
{
    if (!pem)
        return true;
    void *known = NULL;
    if (!g_hash_table_lookup_extended(fetcher->pem_files, pem, NULL, &known)) {
        size_t size = 0;
        const void *bytes = g_bytes_get_data(pem, &size);
        int fd = memfd_create("pem", MFD_CLOEXEC);
        if (fd < 0 || write(fd, bytes, size) != (ssize_t)size) {
            error_system(error, "cannot hold a certificate in memory");
            if (fd >= 0)
                close(fd);
            return false;
        }
        known = GINT_TO_POINTER(fd);
        g_hash_table_insert(fetcher->pem_files, g_bytes_ref(pem), known);
    }
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", GPOINTER_TO_INT(known));
    curl_easy_setopt(curl, option, path);
    return true;
}

static void add_header(Transfer *transfer, const char *start, const char *value)
{
    g_autofree char *line = g_strconcat(start, value, NULL);
    if (value)
        transfer->headers = curl_slist_append(transfer->headers, line);
}

static char *url_part(CURLU *url, CURLUPart which)
{
    char *part = NULL;
    curl_url_get(url, which, &part, CURLU_DEFAULT_PORT);
    char *copy = g_strdup(part ? part : "");
    curl_free(part);
    return copy;
}

/* curl checks the certificate against the URL's host, so the URL gets the name, and the connection
 * still goes to the host that it had. */
static bool set_server_name(Transfer *transfer, const char *name, GError **error)
{
    g_autofree char *host = url_part(transfer->url, CURLUPART_HOST),
                    *port = url_part(transfer->url, CURLUPART_PORT),
                    *address = g_strconcat(host, ":", port, NULL),
                    *route = g_strconcat("::", address, NULL),
                    *bracketed = g_strdup_printf(strchr(name, ':') ? "[%s]" : "%s", name);
    transfer->connect_to = curl_slist_append(NULL, route);
    curl_easy_setopt(transfer->curl, CURLOPT_CONNECT_TO, transfer->connect_to);
    add_header(transfer, "Host: ", address);
    return !curl_url_set(transfer->url, CURLUPART_HOST, bracketed, 0) ||
           error_set(error, ERROR_USAGE, "'%s' is no name of a server", name);
}

static bool is_loopback(CURLU *url)
{
    g_autofree char *host = url_part(url, CURLUPART_HOST);
    return g_str_equal(host, "localhost") || g_str_equal(host, "[::1]") ||
           (g_str_has_prefix(host, "127.") && g_hostname_is_ip_address(host));
}

static bool set_access(Fetcher *fetcher, Transfer *transfer, const FetchAccess *access,
                       GError **error)
{
    CURL *curl = transfer->curl;
    for (const char *at = access->token; at && *at; at++)
        if (!g_ascii_isgraph(*at))
            return error_set(error, ERROR_USAGE, "the token has a space, a line break or the like");
    add_header(transfer, "Authorization: Bearer ", access->token);
    if (access->proxy || is_loopback(transfer->url)) {
        curl_easy_setopt(curl, CURLOPT_PROXY, access->proxy ? access->proxy : "");
        curl_easy_setopt(curl, CURLOPT_NOPROXY, "");
    }
    curl_easy_setopt(curl, CURLOPT_INTERFACE, access->from);
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, access->is_unverified ? 0L : 1L);
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, access->is_unverified ? 0L : 2L);
    if (access->authority)
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    return (!access->server_name || set_server_name(transfer, access->server_name, error)) &&
           set_pem(fetcher, curl, CURLOPT_CAINFO, access->authority, error) &&
           set_pem(fetcher, curl, CURLOPT_SSLCERT, access->certificate, error) &&
           set_pem(fetcher, curl, CURLOPT_SSLKEY, access->key, error);
}

static unsigned status_of(const Transfer *transfer)
{
    long status = 0;
    curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &status);
    return (unsigned)status;
}

static bool is_streamed(const Transfer *transfer)
{
    return transfer->request->receive && status_of(transfer) / 100 == 2;
}

static size_t most_bytes_of(const FetchRequest *request)
{
    return request->most_bytes ? request->most_bytes : FETCH_MOST_BYTES;
}

static size_t take_body(const char *bytes, size_t size G_GNUC_UNUSED, size_t count, void *data)
{
    Transfer *transfer = data;
    const FetchRequest *request = transfer->request;
    if (is_streamed(transfer))
        transfer->is_ended_by_receiver = count && !request->receive(bytes, count, request->data);
    else if (transfer->response.body->len + count > most_bytes_of(request))
        transfer->is_too_large = true;
    else
        g_string_append_len(transfer->response.body, bytes, (gssize)count);
    return transfer->is_ended_by_receiver || transfer->is_too_large ? 0 : count;
}

static size_t take_header(const char *line, size_t size G_GNUC_UNUSED, size_t count, void *data)
{
    Transfer *transfer = data;
    bool is_last = count && (*line == '\r' || *line == '\n');
    if (is_last && !transfer->has_announced && is_streamed(transfer)) {
        transfer->has_announced = true;
        transfer->is_ended_by_receiver =
            !transfer->request->receive("", 0, transfer->request->data);
    }
    return transfer->is_ended_by_receiver ? 0 : count;
}

static bool prepare(Fetcher *fetcher, Transfer *transfer, GError **error)
{
    const FetchRequest *request = transfer->request;
    CURL *curl = transfer->curl;
    if (curl_url_set(transfer->url, CURLUPART_URL, request->url, 0))
        return error_set(error, ERROR_USAGE, "it is no URL, such as https://host:443");
    if (!set_access(fetcher, transfer, request->access ? request->access : &(FetchAccess){0},
                    error))
        return false;
    add_header(transfer, "Accept: ", request->accept);
    add_header(transfer, "Content-Type: ", request->type);
    add_header(transfer, "Expect:", "");
    double seconds = request->seconds > 0 ? request->seconds : FETCH_SECONDS;
    curl_easy_setopt(curl, CURLOPT_CURLU, transfer->url);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    /* One connection for each transfer, so that a stalled stream holds up no other. */
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(curl, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    if (request->body)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, transfer->headers);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "brim/" BRIM_VERSION);
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "gzip");
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)ceil(1e3 * fmin(seconds, INT_MAX / 1e3)));
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPIDLE, PROBE_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPINTVL, PROBE_SECONDS);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    /* Otherwise a time-out would wait for a look-up in DNS that hangs. */
    curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L);
    curl_easy_setopt(curl, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer->detail);
    curl_easy_setopt(curl, CURLOPT_PRIVATE, transfer);
    CURLMcode result = curl_multi_add_handle(fetcher->multi, curl);
    return !result || error_set(error, ERROR_FAILED, "%s", curl_multi_strerror(result));
}

static const char *cause_of(const Transfer *transfer, CURLcode result)
{
    if (result == CURLE_SSL_CACERT_BADFILE)
        return "the CA's certificate cannot be read";
    if (result == CURLE_SSL_CERTPROBLEM || strstr(transfer->detail, "X.509"))
        return "the client's certificate and key cannot be read, or do not belong together";
    if (result == CURLE_PEER_FAILED_VERIFICATION)
        return strstr(transfer->detail, "host name")
                   ? "its certificate is for another name"
                   : "its certificate has expired, or no trusted CA has signed it";
    /* curl quotes the URL of a proxy that it cannot parse, with its password. */
    return *transfer->detail && !strchr(transfer->detail, '@') ? transfer->detail
                                                               : curl_easy_strerror(result);
}

static bool conclude(Transfer *transfer, CURLcode result, GError **error)
{
    curl_off_t retry_after = 0;
    curl_easy_getinfo(transfer->curl, CURLINFO_RETRY_AFTER, &retry_after);
    transfer->response.retry_after = retry_after > 0 ? (double)retry_after : NAN;
    transfer->response.status = status_of(transfer);
    if (transfer->is_too_large)
        return error_set(error, ERROR_FAILED, "its answer is over the limit of %s",
                         units_size((double)most_bytes_of(transfer->request)).text);
    if (result && !transfer->is_ended_by_receiver)
        return error_set(error, ERROR_FAILED, "%s", cause_of(transfer, result));
    const char *target = NULL;
    curl_easy_getinfo(transfer->curl, CURLINFO_REDIRECT_URL, &target);
    g_autofree char *shown = fetch_shown_url(target ? target : "nowhere");
    return transfer->response.status / 100 != 3 ||
           error_set(error, ERROR_FAILED, "it redirects to %s, and brim follows no redirect",
                     shown);
}

/* A call of fetch_all. */
typedef struct {
    Fetcher *fetcher;
    GPtrArray *running; /* Transfer */
    FetchDone *done;
    void *data;
} Round;

/* Takes the error, which may be NULL. */
static void report(const Round *round, size_t index, const FetchRequest *request,
                   const FetchResponse *response, GError *error)
{
    g_autofree char *shown = error ? fetch_shown_url(request->url) : NULL;
    if (error)
        g_prefix_error(&error, "cannot use %s: ", shown);
    round->done(index, error ? NULL : response, error, round->data);
    g_clear_error(&error);
}

static void finish(const Round *round, Transfer *transfer, GError *error)
{
    g_ptr_array_remove_fast(round->running, transfer);
    curl_multi_remove_handle(round->fetcher->multi, transfer->curl);
    curl_easy_cleanup(transfer->curl);
    curl_url_cleanup(transfer->url);
    curl_slist_free_all(transfer->headers);
    curl_slist_free_all(transfer->connect_to);
    report(round, transfer->index, transfer->request, &transfer->response, error);
    fetch_response_clear(&transfer->response);
    g_free(transfer);
}

static void start(const Round *round, const FetchRequest *request, size_t index)
{
    Transfer *transfer = g_new(Transfer, 1);
    *transfer = (Transfer){.request = request,
                           .curl = curl_easy_init(),
                           .url = curl_url(),
                           .index = index,
                           .response.body = g_string_new("")};
    g_ptr_array_add(round->running, transfer);
    GError *error = NULL;
    if (!prepare(round->fetcher, transfer, &error))
        finish(round, transfer, error);
}

/* Returns whether any transfer has ended. */
static bool advance(const Round *round)
{
    int unused = 0;
    guint before = round->running->len;
    curl_multi_perform(round->fetcher->multi, &unused);
    for (const CURLMsg *message;
         (message = curl_multi_info_read(round->fetcher->multi, &unused));) {
        void *transfer = NULL;
        GError *error = NULL;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        conclude(transfer, message->data.result, &error);
        finish(round, transfer, error);
    }
    return round->running->len < before;
}

void fetch_all(Fetcher *fetcher, const FetchRequest *requests, size_t count, size_t at_once,
               double seconds, FetchDone *done, void *data)
{
    drop_old_files(fetcher);
    g_autoptr(GPtrArray) running = g_ptr_array_new();
    const Round round = {fetcher, running, done, data};
    double deadline = steady_seconds() + seconds;
    size_t next = 0;
    while ((next < count || running->len) && !fetcher->is_cancelled &&
           steady_seconds() < deadline) {
        for (; next < count && running->len < MAX(at_once, 1); next++)
            start(&round, &requests[next], next);
        if (!advance(&round) && running->len)
            wait_until(fetcher, deadline);
    }
    const char *cause = fetcher->is_cancelled ? "the request was cancelled" : "the time ran out";
    while (running->len)
        finish(&round, running->pdata[0], g_error_new_literal(BRIM_ERROR, ERROR_FAILED, cause));
    for (; next < count; next++)
        report(&round, next, &requests[next], NULL,
               g_error_new_literal(BRIM_ERROR, ERROR_FAILED, cause));
}

typedef struct {
    FetchResponse *response;
    GError **error;
} Outcome;

static void keep(size_t index G_GNUC_UNUSED, const FetchResponse *response, const GError *error,
                 void *data)
{
    const Outcome *outcome = data;
    if (!response) {
        g_propagate_error(outcome->error, g_error_copy(error));
        return;
    }
    /* The body is taken from the transfer, which is about to be freed, and not copied. */
    *outcome->response = *response;
    ((FetchResponse *)response)->body = NULL;
}

bool fetch(Fetcher *fetcher, const FetchRequest *request, FetchResponse *response, GError **error)
{
    *response = (FetchResponse){0};
    fetch_all(fetcher, request, 1, 1, INFINITY, keep, &(Outcome){response, error});
    return response->body;
}
