#pragma once

/* An HTTP listener on a thread of its own, with no knowledge of what it carries. */

#include <sys/socket.h>

#include "base/error.h"

/* These limits bound the memory that clients can take. They are judgements: a body holds a report
 * on thousands of tasks, and the connections stay under the usual limit of 1,024 descriptors. */
#define HTTP_MOST_BODY_BYTES (4 << 20)
#define HTTP_MOST_HEADER_BYTES (32 << 10)
#define HTTP_MOST_CONNECTIONS 512
/* A judgement: an idle client must not keep a connection from others for long. */
#define HTTP_IDLE_SECONDS 30

typedef struct {
    const char *method;
    const char *path;
    const char *body; /* ended by NUL */
    size_t length;
    const struct sockaddr *peer;
    void *connection;
} HttpRequest;

/* Each gives NULL if the request has none. */
const char *http_header(const HttpRequest *request, const char *name);
const char *http_query(const HttpRequest *request, const char *name);

typedef struct {
    unsigned status;  /* 200 at first */
    const char *type; /* plain text at first */
    GString *body;
    const char *policy; /* the content security policy; at first it allows nothing */
    const char *allow;  /* the methods, beside a status of 405 */
} HttpResponse;

/* Sets the status, and a line of text as the body. */
void http_refuse(HttpResponse *response, unsigned status, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

typedef void HttpHandler(const HttpRequest *request, HttpResponse *response, void *data);

typedef struct {
    /* HOST:PORT, [IPV6]:PORT, or a port alone for loopback. Port 0 takes a free one. */
    const char *address;

    HttpHandler *handle;
    void *data;
    /* These two may be NULL. screen sees a request before its body is read, and refuses it by
     * setting a status. The other is called last on every response, and may change it. */
    HttpHandler *screen;
    HttpHandler *review;
    size_t most_body_bytes; /* 0 for HTTP_MOST_BODY_BYTES */
    /* With these two, as PEM, it speaks only TLS. They must outlive the server. */
    const char *certificate;
    const char *key;
} HttpSetup;

typedef struct HttpServer HttpServer;

HttpServer *http_listen(const HttpSetup *setup, GError **error);
void http_destroy(HttpServer *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpServer, http_destroy)

/* As HOST:PORT, with the port that it got. */
const char *http_address(const HttpServer *server);
