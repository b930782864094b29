#pragma once

/* An HTTPS server on loopback that gives the replies that a test queues, in order. A request waits
 * until there is one. */

#include <arpa/inet.h>
#include <microhttpd.h>

#include "check.h"
#include "io/host/command.h"

#define MOCK_PATIENCE ((guint64)60 * G_USEC_PER_SEC)

typedef enum {
    REPLY_ENDS,
    REPLY_STAYS_OPEN, /* until the mock stops */
    REPLY_BREAKS,
} ReplyEnd;

typedef struct {
    const char *body;
    const char *header[2]; /* a name and a value */
    size_t piece;          /* the most bytes in one chunk; 0 for any */
    unsigned status;       /* 0 for 200 */
    ReplyEnd end;
} Reply;

typedef struct {
    struct MHD_Daemon *daemon;
    GAsyncQueue *replies;
    GAsyncQueue *requests; /* as "GET /path?query HOST AUTHORIZATION" */
    char *url;
    char *certificate; /* for 127.0.0.1 and api.test; it is its own CA */
    char *key;
    _Atomic bool is_stopping;
} Mock;

typedef struct {
    Reply reply;
    const Mock *mock;
    char body[];
} QueuedReply;

static inline ssize_t mock_write(void *data, uint64_t position, char *buffer, size_t most)
{
    const QueuedReply *queued = data;
    size_t length = MIN(strnlen(queued->body + position, most),
                        queued->reply.piece ? queued->reply.piece : most);
    memcpy(buffer, queued->body + position, length);
    if (length)
        return (ssize_t)length;
    while (queued->reply.end == REPLY_STAYS_OPEN && !queued->mock->is_stopping)
        g_usleep(2000);
    return queued->reply.end == REPLY_BREAKS ? MHD_CONTENT_READER_END_WITH_ERROR
                                             : MHD_CONTENT_READER_END_OF_STREAM;
}

static inline void *mock_keep_target(void *unused G_GNUC_UNUSED, const char *target,
                                     struct MHD_Connection *connection G_GNUC_UNUSED)
{
    return g_strdup(target);
}

static inline void mock_drop_target(void *unused G_GNUC_UNUSED,
                                    struct MHD_Connection *connection G_GNUC_UNUSED, void **target,
                                    enum MHD_RequestTerminationCode code G_GNUC_UNUSED)
{
    g_clear_pointer(target, g_free);
}

static inline enum MHD_Result mock_answer(void *data, struct MHD_Connection *connection,
                                          const char *path G_GNUC_UNUSED, const char *method,
                                          const char *version G_GNUC_UNUSED,
                                          const char *upload G_GNUC_UNUSED,
                                          size_t *size G_GNUC_UNUSED, void **target)
{
    Mock *mock = data;
    const char *host = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host"),
               *token = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Authorization");
    g_async_queue_push(mock->requests, g_strjoin(" ", method, *target, host, token, NULL));
    QueuedReply *queued = NULL;
    while (!mock->is_stopping && !queued)
        queued = g_async_queue_timeout_pop(mock->replies, 2000);
    if (!queued)
        return MHD_NO;
    struct MHD_Response *response =
        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, 65536, mock_write, queued, g_free);
    if (*queued->reply.header)
        MHD_add_response_header(response, queued->reply.header[0], queued->reply.header[1]);
    MHD_queue_response(connection, queued->reply.status ? queued->reply.status : 200, response);
    MHD_destroy_response(response);
    return MHD_YES;
}

/* Writes NAME.crt and NAME.key into the scratch folder, and sets the two to what they hold. */
static inline void make_certificate(const char *name, char **certificate, char **key)
{
    g_autofree char *certificate_path = g_strdup_printf("%s/%s.crt", scratch_folder(), name),
                    *key_path = g_strdup_printf("%s/%s.key", scratch_folder(), name);
    g_autoptr(GString) output = host_command(
        WORDS("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
              "-nodes", "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1,DNS:api.test",
              "-out", certificate_path, "-keyout", key_path),
        NULL, 60, NULL);
    g_assert_nonnull(output);
    g_assert_true(g_file_get_contents(certificate_path, certificate, NULL, NULL));
    g_assert_true(g_file_get_contents(key_path, key, NULL, NULL));
}

/* With no name it speaks plain HTTP. Else its certificate is NAME.crt in the scratch folder. */
static inline Mock *mock_start(const char *name)
{
    Mock *mock = g_new0(Mock, 1);
    mock->replies = g_async_queue_new_full(g_free);
    mock->requests = g_async_queue_new_full(g_free);
    if (name)
        make_certificate(name, &mock->certificate, &mock->key);
    struct sockaddr_in address = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    mock->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_INTERNAL_POLLING_THREAD | MHD_USE_POLL |
            MHD_USE_ITC | (name ? MHD_USE_TLS : 0),
        0, NULL, NULL, mock_answer, mock, MHD_OPTION_SOCK_ADDR, &address,
        MHD_OPTION_URI_LOG_CALLBACK, mock_keep_target, NULL, MHD_OPTION_NOTIFY_COMPLETED,
        mock_drop_target, NULL, name ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, mock->key,
        MHD_OPTION_HTTPS_MEM_CERT, mock->certificate, MHD_OPTION_END);
    g_assert_nonnull(mock->daemon);
    mock->url = g_strdup_printf("%s://127.0.0.1:%u", name ? "https" : "http",
                                MHD_get_daemon_info(mock->daemon, MHD_DAEMON_INFO_BIND_PORT)->port);
    return mock;
}

static inline void mock_stop(Mock *mock)
{
    mock->is_stopping = true;
    MHD_stop_daemon(mock->daemon);
    g_async_queue_unref(mock->replies);
    g_async_queue_unref(mock->requests);
    g_free(mock->url);
    g_free(mock->certificate);
    g_free(mock->key);
    g_free(mock);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Mock, mock_stop)

static inline void mock_queue(Mock *mock, Reply reply)
{
    size_t size = strlen(reply.body) + 1;
    QueuedReply *queued = g_malloc(sizeof *queued + size);
    *queued = (QueuedReply){reply, mock};
    memcpy(queued->body, reply.body, size);
    g_async_queue_push(mock->replies, queued);
}

#define REPLY(mock, ...) mock_queue(mock, (Reply){.body = __VA_ARGS__})

/* Waits for the next request, which must match the pattern. In that, * stands for any text. */
static inline void assert_requested(Mock *mock, const char *pattern)
{
    g_autofree char *request = g_async_queue_timeout_pop(mock->requests, MOCK_PATIENCE);
    if (!request || !g_pattern_match_simple(pattern, request))
        g_error("the request '%s' is not '%s'", request ? request : "", pattern);
}

static inline void assert_no_request(Mock *mock)
{
    g_assert_cmpint(g_async_queue_length(mock->requests), ==, 0);
}
