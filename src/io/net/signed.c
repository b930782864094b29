#include "io/net/signed.h"

#include <munge.h>

#include "io/net/address.h"
#include "io/net/fetch.h"
#include "io/net/http.h"

/* The time-out of a request. A judgement: a server that takes longer is stuck. */
#define PATIENCE_SECONDS 20.0

static munge_ctx_t context_for(const char *socket)
{
    munge_ctx_t context = munge_ctx_create();
    if (socket)
        munge_ctx_set(context, MUNGE_OPT_SOCKET, socket);
    return context;
}

char *signed_open(const char *socket, const char *credential, int64_t *user, GError **error)
{
    munge_ctx_t context = context_for(socket);
    void *payload = NULL;
    int length = 0;
    uid_t uid;
    char *text = NULL;
    if (munge_decode(credential, context, &payload, &length, &uid, NULL)) {
        error_set(error, ERROR_FAILED, "munge: %s", munge_ctx_strerror(context));
    } else {
        text = g_strndup(payload ? payload : "", (size_t)length);
        *user = uid;
    }
    free(payload);
    munge_ctx_destroy(context);
    return text;
}

char *signed_seal(const char *socket, const char *text, GError **error)
{
    munge_ctx_t context = context_for(socket);
    char *credential = NULL;
    if (munge_encode(&credential, context, text, (int)strlen(text)))
        error_set(error, ERROR_FAILED, "munge: %s", munge_ctx_strerror(context));
    munge_ctx_destroy(context);
    return credential;
}

char *signed_post(const SignedRoute *route, const char *path, const char *text, GError **error)
{
    g_autofree char *host = NULL, *port = NULL;
    g_autofree char *credential = address_split(route->server, &host, &port, error)
                                      ? signed_seal(route->socket, text, error)
                                      : NULL;
    if (!credential)
        return NULL;
    g_autofree char *url = g_strdup_printf(
        strchr(host, ':') ? "http://[%s]:%s%s" : "http://%s:%s%s", host, port, path);
    /* A proxy would hide the sender's address. */
    g_auto(FetchAccess) access = {.proxy = g_strdup(""), .from = g_strdup(route->from)};
    const FetchRequest request = {.url = url,
                                  .access = &access,
                                  .body = credential,
                                  .seconds = PATIENCE_SECONDS,
                                  .most_bytes = HTTP_MOST_BODY_BYTES};
    g_autoptr(Fetcher) fetcher = fetcher_new();
    g_auto(FetchResponse) response = {0};
    if (!fetch(fetcher, &request, &response, error)) {
        g_prefix_error(error, "cannot reach `brim slurm serve`: ");
        return NULL;
    }
    if (response.status == 200)
        return g_string_free(g_steal_pointer(&response.body), false);
    error_set(error, ERROR_FAILED, "%.300s", g_strchomp(response.body->str));
    return NULL;
}
