#include "drivers/kube/changes.h"

#include <math.h>

#include "io/host/clock.h"

/* Judgements: the first and the longest wait in seconds after a failure, each up to twice as long
 * by chance, so that clients do not all come back together. */
#define FIRST_WAIT 0.2
#define LONGEST_WAIT 5.0
/* The longest Retry-After in seconds that is heeded. A judgement: a longer one is a mistake. */
#define LONGEST_RETRY_AFTER 300.0
/* A judgement: a stream that ends within this share of its time, and has brought nothing, has
 * failed. */
#define SHORTEST_SHARE 0.03
/* etcd holds objects of up to 1.5 MiB, and JSON may take six bytes for one. */
#define MOST_EVENT_BYTES ((size_t)16 << 20)
/* The status for a version that the server does not have yet, as after a restore of etcd. */
#define STATUS_TOO_NEW 504

typedef struct {
    KubeClient *client;
    Fetcher *fetcher;
    const char *path;
    const KubeKind *kind;
    KubeChangeReceiver *receive;
    void *data;
    char *version; /* from which to go on; NULL to list again */
    /* Of the present stream: */
    GString *line;
    GError *error;
    bool has_advanced;
} Follower;

static void tell(const Follower *follower, KubeChangeType type, void *content, double time)
{
    follower->receive((KubeChange){content, time, type}, follower->data);
}

static bool list(Follower *follower, GError **error)
{
    double began = clock_steady();
    GPtrArray *objects = kube_list_with(follower->client, follower->fetcher, follower->path,
                                        follower->kind, &follower->version, error);
    if (objects)
        tell(follower, KUBE_LISTED, objects, began);
    return objects;
}

static bool take_event(Follower *follower, const json_t *event, GError **error)
{
    const char *type = kube_text(event, "type");
    const json_t *object = json_object_get(event, "object");
    const char *version = kube_text(object, "metadata.resourceVersion");
    if (g_str_equal(type, "ERROR")) {
        int code = (int)json_integer_value(json_object_get(object, "code"));
        g_set_error(error, KUBE_ERROR, code, "%s ended a watch with %d: %.600s",
                    kube_client_server(follower->client), code, kube_text(object, "message"));
        return false;
    }
    if (!*version ||
        !g_strv_contains((const char *[]){"ADDED", "MODIFIED", "DELETED", "BOOKMARK", NULL}, type))
        return error_set(error, ERROR_FAILED, "%s sent an event that is none",
                         kube_client_server(follower->client));
    void *parsed = NULL;
    if (!g_str_equal(type, "BOOKMARK") && !(parsed = follower->kind->parse(object, error)))
        return false;
    tell(follower,
         !parsed                        ? KUBE_CURRENT
         : g_str_equal(type, "DELETED") ? KUBE_DELETED
                                        : KUBE_SET,
         parsed, clock_steady());
    follower->has_advanced |= !g_str_equal(version, follower->version);
    g_free(follower->version);
    follower->version = g_strdup(version);
    return true;
}

static bool take_bytes(const char *bytes, size_t length, void *data)
{
    Follower *follower = data;
    GString *line = follower->line;
    if (!length)
        tell(follower, KUBE_OPENED, NULL, NAN);
    for (const char *end = bytes + length; bytes < end;) {
        const char *newline = memchr(bytes, '\n', (size_t)(end - bytes));
        g_string_append_len(line, bytes, (newline ? newline : end) - bytes);
        if (line->len > MOST_EVENT_BYTES)
            return error_set(&follower->error, ERROR_FAILED, "%s sent an event of over %zu MiB",
                             kube_client_server(follower->client), MOST_EVENT_BYTES >> 20);
        if (!newline)
            break;
        bytes = newline + 1;
        if (!line->len)
            continue;
        json_auto_t *event =
            kube_answer(follower->client, line, kube_unused_keys(follower->kind), &follower->error);
        g_string_truncate(line, 0);
        if (!event || !take_event(follower, event, &follower->error))
            return false;
    }
    return true;
}

/* Follows one stream to its end. Sets wait to the server's Retry-After, or to NAN. */
static bool stream(Follower *follower, double *wait, GError **error)
{
    /* The server is asked to end the stream in good time, so that one that hangs is found out. */
    double seconds = ceil(kube_client_seconds(follower->client)), began = clock_steady();
    g_autofree char *query =
        g_strdup_printf("watch=true&allowWatchBookmarks=true&timeoutSeconds=%.0f", seconds);
    g_autofree char *url =
        kube_path_with(follower->path, query, "resourceVersion", follower->version);
    const FetchRequest request = {
        .url = url, .seconds = 2 * seconds, .receive = take_bytes, .data = follower};
    g_auto(FetchResponse) response = {0};
    g_string_truncate(follower->line, 0);
    follower->has_advanced = false;
    bool is_whole = kube_send(follower->client, follower->fetcher, &request, &response, error);
    *wait = response.body ? response.retry_after : NAN;
    if (is_whole && follower->error) {
        /* To resume would bring the same event that cannot be read. */
        if (follower->error->domain != KUBE_ERROR)
            g_clear_pointer(&follower->version, g_free);
        g_propagate_error(error, g_steal_pointer(&follower->error));
        is_whole = false;
    }
    g_clear_error(&follower->error);
    bool has_lasted = clock_steady() - began >= SHORTEST_SHARE * seconds;
    if (is_whole && (follower->line->len || (!has_lasted && !follower->has_advanced)))
        is_whole = error_set(error, ERROR_FAILED, "%s ended a watch too soon",
                             kube_client_server(follower->client));
    follower->has_advanced |= is_whole;
    tell(follower, KUBE_CLOSED, NULL, is_whole ? clock_steady() : NAN);
    return is_whole;
}

void kube_changes_follow(KubeClient *client, Fetcher *fetcher, const char *path,
                         const KubeKind *kind, KubeChangeReceiver *receive, void *data)
{
    g_autoptr(GString) line = g_string_new("");
    Follower follower = {client, fetcher, path, kind, receive, data, .line = line};
    for (double backoff = FIRST_WAIT, wait = 0; fetcher_rest(fetcher, wait);) {
        g_autoptr(GError) error = NULL;
        double asked = NAN;
        bool is_fresh = !follower.version;
        follower.has_advanced = false;
        bool is_whole =
            (follower.version || list(&follower, &error)) && stream(&follower, &asked, &error);
        bool is_gone = g_error_matches(error, KUBE_ERROR, KUBE_GONE);
        if (is_gone || g_error_matches(error, KUBE_ERROR, STATUS_TOO_NEW))
            g_clear_pointer(&follower.version, g_free);
        if (follower.has_advanced)
            backoff = FIRST_WAIT;
        /* A version expires in the normal course of things, but not right after its list. */
        wait = 0;
        if (is_whole || (is_gone && (!is_fresh || follower.has_advanced)))
            continue;
        tell(&follower, KUBE_TROUBLED, g_steal_pointer(&error), NAN);
        wait = fmin(fmax(backoff * g_random_double_range(1, 2), asked), LONGEST_RETRY_AFTER);
        backoff = fmin(2 * backoff, LONGEST_WAIT);
    }
    g_free(follower.version);
}
