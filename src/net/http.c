#include "net/http.h"

#include <glib-unix.h>
#include <microhttpd.h>
#include <netdb.h>
#include <unistd.h>

#include "net/address.h"

struct HttpServer {
    GSource source; /* first: the server is its own source of events */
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
    enum MHD_Result result = MHD_queue_response(connection, response->status, reply);
    MHD_destroy_response(reply);
    return result;
}

static enum MHD_Result on_request(void *data, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version G_GNUC_UNUSED,
                                  const char *part, size_t *part_length, void **own)
{
    const HttpServer *server = data;
    HttpRequest request = {method, path, .connection = connection};
    GString *body = *own;
    const char *stated = body ? NULL : http_header(&request, "Content-Length");
    bool is_too_long = stated && g_ascii_strtoull(stated, NULL, 10) > HTTP_MOST_BODY_BYTES;
    if (!body && !is_too_long) {
        *own = g_string_new("");
        return MHD_YES;
    }
    if (body && *part_length) {
        g_string_append_len(body, part, (gssize)*part_length);
        *part_length = 0;
        /* No answer can be sent in the middle of a body, so one that gave no length is cut off. */
        return body->len <= HTTP_MOST_BODY_BYTES ? MHD_YES : MHD_NO;
    }
    HttpResponse response = {MHD_HTTP_OK, "text/plain; charset=utf-8", g_string_new(""),
                             "default-src 'none'"};
    if (body) {
        request.body = body->str;
        request.length = body->len;
        request.peer =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
        server->setup.handle(&request, &response, server->setup.data);
    } else {
        http_refuse(&response, MHD_HTTP_CONTENT_TOO_LARGE, "the body is over the limit of %d bytes",
                    HTTP_MOST_BODY_BYTES);
    }
    return send_response(connection, &response);
}

static void on_done(void *data G_GNUC_UNUSED, struct MHD_Connection *connection G_GNUC_UNUSED,
                    void **own, enum MHD_RequestTerminationCode why G_GNUC_UNUSED)
{
    if (*own)
        g_string_free(g_steal_pointer(own), true);
}

static gboolean dispatch(GSource *source, GSourceFunc callback G_GNUC_UNUSED,
                         void *data G_GNUC_UNUSED)
{
    HttpServer *server = (HttpServer *)source;
    MHD_run(server->daemon);
    MHD_UNSIGNED_LONG_LONG milliseconds;
    bool is_timed = MHD_get_timeout(server->daemon, &milliseconds) == MHD_YES;
    g_source_set_ready_time(source,
                            is_timed ? g_get_monotonic_time() + 1000 * (gint64)milliseconds : -1);
    return G_SOURCE_CONTINUE;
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
    static GSourceFuncs functions = {.dispatch = dispatch};
    g_autoptr(HttpServer) server = (HttpServer *)g_source_new(&functions, sizeof(HttpServer));
    server->setup = *setup;
    int fd = open_socket(setup->address, &server->address, error);
    if (fd < 0)
        return NULL;
    server->daemon = MHD_start_daemon(
        setup->has_own_thread ? MHD_USE_EPOLL_INTERNAL_THREAD | MHD_USE_ITC : MHD_USE_EPOLL, 0,
        NULL, NULL, on_request, server, MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)HTTP_MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)HTTP_IDLE_SECONDS,
        MHD_OPTION_NOTIFY_COMPLETED, on_done, NULL, MHD_OPTION_END);
    if (!server->daemon) {
        error_system(error, "cannot serve HTTP on %s", server->address);
        return NULL;
    }
    if (!setup->has_own_thread) {
        g_source_add_unix_fd(
            &server->source,
            MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, G_IO_IN);
        g_source_attach(&server->source, NULL);
    }
    return g_steal_pointer(&server);
}

void http_destroy(HttpServer *server)
{
    if (!server)
        return;
    if (g_source_get_context(&server->source))
        g_source_destroy(&server->source);
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    g_free(server->address);
    g_source_unref(&server->source);
}

const char *http_address(const HttpServer *server)
{
    return server->address;
}
