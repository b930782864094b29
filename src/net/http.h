#pragma once

/* An HTTP listener, with no knowledge of what it carries. */

#include <sys/socket.h>

#include "model/error.h"

#define HTTP_MOST_BODY_BYTES (1 << 20)
#define HTTP_MOST_CONNECTIONS 512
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
} HttpResponse;

/* Sets the status, and a line of text as the body. */
void http_refuse(HttpResponse *response, unsigned status, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

typedef struct {
    /* HOST:PORT, [IPV6]:PORT, or a port alone for loopback. Port 0 takes a free one. */
    const char *address;
    bool has_own_thread; /* else it runs on the GLib main loop */
    void (*handle)(const HttpRequest *request, HttpResponse *response, void *data);
    void *data;
} HttpSetup;

typedef struct HttpServer HttpServer;

HttpServer *http_listen(const HttpSetup *setup, GError **error);
void http_destroy(HttpServer *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpServer, http_destroy)

/* As HOST:PORT, with the port that it got. */
const char *http_address(const HttpServer *server);
