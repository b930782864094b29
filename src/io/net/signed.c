#include "io/net/signed.h"

#include <curl/curl.h>
#include <munge.h>

#include "io/net/address.h"
#include "io/net/http.h"

/* The time-out of a request. A judgement: a server that takes longer is stuck. */
#define PATIENCE_SECONDS 20L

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

static size_t take(const char *bytes, size_t size G_GNUC_UNUSED, size_t count, void *answer)
{
    return g_string_append_len(answer, bytes, (gssize)count)->len <= HTTP_MOST_BODY_BYTES ? count
                                                                                          : 0;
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
    g_autoptr(GString) answer = g_string_new("");
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, credential);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, answer);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, PATIENCE_SECONDS);
    curl_easy_setopt(curl, CURLOPT_INTERFACE, route->from);
    /* A proxy would hide the sender's address. */
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    CURLcode result = curl_easy_perform(curl);
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_cleanup(curl);
    if (result)
        error_set(error, ERROR_FAILED, "cannot reach `brim slurm serve` at %s: %s", route->server,
                  curl_easy_strerror(result));
    else if (status != 200)
        error_set(error, ERROR_FAILED, "%.300s", g_strchomp(answer->str));
    return result || status != 200 ? NULL : g_string_free(g_steal_pointer(&answer), false);
}
