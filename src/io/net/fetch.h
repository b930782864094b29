#pragma once

/* An HTTP client. It verifies TLS, bounds the time and size of each answer, and follows no
 * redirect, so credentials go only where they were meant to. A Fetcher keeps connections open
 * between requests. One thread may use it at a time. */

#include "base/error.h"

/* Judgements, for a request that states none. */
#define FETCH_SECONDS 30.0
#define FETCH_MOST_BYTES ((size_t)256 << 20)

/* How to reach a server, and who asks. Any member may be NULL. */
typedef struct {
    GBytes *authority;   /* the certificates to trust, as PEM; NULL for the system's */
    GBytes *certificate; /* the client's, as PEM, and its key */
    GBytes *key;
    char *token;       /* a bearer token */
    char *server_name; /* what the server's certificate must name, if not the URL's host */
    char *proxy;       /* a URL; NULL for what https_proxy and no_proxy say, and "" for none */
    char *from;        /* the local address to connect from */
    bool is_unverified;
} FetchAccess;

FetchAccess fetch_access_copy(const FetchAccess *access);
void fetch_access_clear(FetchAccess *access);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FetchAccess, fetch_access_clear)

/* Takes the next piece of a body. False ends the transfer, which is then no failure. */
typedef bool FetchReceiver(const char *bytes, size_t length, void *data);

typedef struct {
    const char *url;
    const char *method;        /* NULL for GET */
    const FetchAccess *access; /* may be NULL */
    const char *accept;        /* a media type, or NULL */
    const char *type;          /* of the body */
    const char *body;          /* NULL for none */
    double seconds;            /* for the whole transfer; 0 for FETCH_SECONDS */
    size_t most_bytes;         /* of the answer once unpacked; 0 for FETCH_MOST_BYTES */
    /* If set, it gets the body of an answer with a status of 2xx, piece by piece and with no
     * limit. It is first called with no bytes, when the headers have come. */
    FetchReceiver *receive;
    void *data;
} FetchRequest;

typedef struct {
    GString *body;
    double retry_after; /* seconds; NAN if the server named none */
    unsigned status;
} FetchResponse;

void fetch_response_clear(FetchResponse *response);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FetchResponse, fetch_response_clear)

typedef struct Fetcher Fetcher;

Fetcher *fetcher_new(void);
void fetcher_destroy(Fetcher *fetcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fetcher, fetcher_destroy)
/* Makes its present and all later transfers fail at once. Any thread may call this. */
void fetcher_cancel(Fetcher *fetcher);
/* Waits so long. False, and at once, if it is cancelled. */
bool fetcher_rest(Fetcher *fetcher, double seconds);

/* True if a whole answer came, whatever its status; a redirect is an error. An error names the
 * server, and has no secret in it. */
bool fetch(Fetcher *fetcher, const FetchRequest *request, FetchResponse *response, GError **error);

/* Either response or error is NULL. Both are freed after the call. */
typedef void FetchDone(size_t index, const FetchResponse *response, const GError *error,
                       void *data);
/* Makes up to at_once requests at a time, and calls done once for each, in this thread. Those that
 * have not ended after so many seconds in all fail. */
void fetch_all(Fetcher *fetcher, const FetchRequest *requests, size_t count, size_t at_once,
               double seconds, FetchDone *done, void *data);

/* For messages: the URL without its user, password and query. */
char *fetch_shown_url(const char *url);
