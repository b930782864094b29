#include "io/net/http.h"

#include <microhttpd.h>
#include <netdb.h>
#include <unistd.h>

#include "io/net/address.h"

/* A response cannot be sent in the middle of a request's body. So a body that stated no length and
 * is too long is read on, up to this many times the limit, and then the connection is closed. */
#define MOST_READ_TIMES 16

typedef struct {
    GString *text;
    size_t length;
} Upload;

struct HttpServer {
    HttpSetup setup;
    struct MHD_Daemon *daemon;
    char *address;
};

const char *http_header(const HttpRequest *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

const char *http_query(const HttpRequest *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

void http_refuse(HttpResponse *response, unsigned status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_string_vprintf(response->body, format, arguments);
    va_end(arguments);
    g_string_append_c(response->body, '\n');
    response->status = status;
}

static enum MHD_Result send_response(struct MHD_Connection *connection,
                                     const HttpResponse *response)
{
    size_t length = response->body->len;
    struct MHD_Response *reply = MHD_create_response_from_buffer_with_free_callback(
        length, g_string_free(response->body, false), g_free);
    MHD_add_response_header(reply, "Content-Type", response->type);
    MHD_add_response_header(reply, "Content-Security-Policy", response->policy);
    MHD_add_response_header(reply, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(reply, "Cache-Control", "no-store");
    if (response->status == MHD_HTTP_UNAUTHORIZED)
        MHD_add_response_header(reply, "WWW-Authenticate", "Bearer");
    if (response->allow)
        MHD_add_response_header(reply, "Allow", response->allow);
    enum MHD_Result result = MHD_queue_response(connection, response->status, reply);
    MHD_destroy_response(reply);
    return result;
}

static enum MHD_Result on_request(void *data, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version G_GNUC_UNUSED,
                                  const char *part, size_t *part_length, void **own)
{
    const HttpSetup *setup = data;
    Upload *upload = *own;
    if (upload && *part_length) {
        upload->length += *part_length;
        if (upload->length <= setup->most_body_bytes)
            g_string_append_len(upload->text, part, (gssize)*part_length);
        *part_length = 0;
        return upload->length <= MOST_READ_TIMES * setup->most_body_bytes ? MHD_YES : MHD_NO;
    }
    HttpRequest request = {
        method,
        path,
        upload ? upload->text->str : "",
        upload ? upload->text->len : 0,
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr,
        connection};
    HttpResponse response = {MHD_HTTP_OK, "text/plain; charset=utf-8", g_string_new(""),
                             "default-src 'none'", NULL};
    if (!upload && setup->screen)
        setup->screen(&request, &response, setup->data);
    const char *stated = http_header(&request, "Content-Length");
    size_t length = upload ? upload->length : stated ? g_ascii_strtoull(stated, NULL, 10) : 0;
    if (response.status == MHD_HTTP_OK && length > setup->most_body_bytes) {
        http_refuse(&response, MHD_HTTP_CONTENT_TOO_LARGE,
                    "the body is over the limit of %zu bytes", setup->most_body_bytes);
    } else if (upload) {
        setup->handle(&request, &response, setup->data);
    } else if (response.status == MHD_HTTP_OK) {
        *own = g_memdup2(&(Upload){response.body, 0}, sizeof(Upload));
        return MHD_YES;
    }
    if (setup->review)
        setup->review(&request, &response, setup->data);
    return send_response(connection, &response);
}

static void on_done(void *data G_GNUC_UNUSED, struct MHD_Connection *connection G_GNUC_UNUSED,
                    void **own, enum MHD_RequestTerminationCode why G_GNUC_UNUSED)
{
    Upload *upload = g_steal_pointer(own);
    if (upload)
        g_string_free(upload->text, true);
    g_free(upload);
}

static int open_socket(const char *address, char **shown, GError **error)
{
    g_autofree char *host = NULL, *port = NULL;
    if (!address_split(address, &host, &port, error))
        return -1;
    struct addrinfo *found;
    int trouble = getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (trouble) {
        error_set(error, ERROR_USAGE, "cannot listen on %.100s: %s", address,
                  gai_strerror(trouble));
        return -1;
    }
    int fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    char service[NI_MAXSERV];
    if (bind(fd, found->ai_addr, found->ai_addrlen) || listen(fd, SOMAXCONN) ||
        getsockname(fd, found->ai_addr, &found->ai_addrlen) ||
        getnameinfo(found->ai_addr, found->ai_addrlen, NULL, 0, service, sizeof service,
                    NI_NUMERICSERV)) {
        error_system(error, "cannot listen on %.100s", address);
        close(fd);
        fd = -1;
    } else {
        *shown = g_strdup_printf(strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, service);
    }
    freeaddrinfo(found);
    return fd;
}

HttpServer *http_listen(const HttpSetup *setup, GError **error)
{
    g_autoptr(HttpServer) server = g_new0(HttpServer, 1);
    server->setup = *setup;
    server->setup.most_body_bytes =
        setup->most_body_bytes ? setup->most_body_bytes : HTTP_MOST_BODY_BYTES;
    int fd = open_socket(setup->address, &server->address, error);
    if (fd < 0)
        return NULL;
    struct MHD_OptionItem tls[] = {
        {setup->key ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, 0, (void *)setup->key},
        {MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)setup->certificate},
        {MHD_OPTION_END, 0, NULL}};
    server->daemon = MHD_start_daemon(
        MHD_USE_EPOLL_INTERNAL_THREAD | MHD_USE_ITC | (setup->key ? MHD_USE_TLS : 0), 0, NULL, NULL,
        on_request, &server->setup, MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)HTTP_MOST_CONNECTIONS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
        (size_t)HTTP_MOST_HEADER_BYTES, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)HTTP_IDLE_SECONDS,
        MHD_OPTION_NOTIFY_COMPLETED, on_done, NULL, MHD_OPTION_ARRAY, tls, MHD_OPTION_END);
    if (server->daemon)
        return g_steal_pointer(&server);
    if (setup->key)
        error_set(
            error, ERROR_USAGE,
            "cannot serve TLS on %s: the certificate and its key must be PEM, and belong together",
            server->address);
    else
        error_system(error, "cannot serve HTTP on %s", server->address);
    return NULL;
}

void http_destroy(HttpServer *server)
{
    if (!server)
        return;
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    g_free(server->address);
    g_free(server);
}

const char *http_address(const HttpServer *server)
{
    return server->address;
}
